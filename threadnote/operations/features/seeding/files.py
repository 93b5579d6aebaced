"""Finding and reading the files of a folder that are to be seeded."""

from collections.abc import Sequence
from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing, FileProblem, FileTooLarge
from threadnote.effects.needs import HasFiles
from threadnote.operations.repository.git import Git
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.text import decode_text
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.seeding.selection import IGNORE_FILE, Choice, not_ignored

MAX_FILE_BYTES = 2 * 1024 * 1024


async def read_text(env: HasFiles, path: Path) -> Outcome[str, FileProblem | str]:
    """Read a file as text.

    A string failure is a phrase to put after the file's name, such as `is too large`.
    """
    data = await env.files.read_bytes(path, MAX_FILE_BYTES)
    if isinstance(data, Failure):
        too_large = isinstance(data.failure(), FileTooLarge)
        return Failure(f"is over the limit of {MAX_FILE_BYTES >> 20} MiB") if too_large else data
    text = decode_text(data.unwrap())
    return Failure(text.failure().reason) if isinstance(text, Failure) else text


@fallible
async def chosen_files(ok: Ok[str], env: Env, folder: Path, globs: Sequence[str]) -> list[Path]:
    """List the files that match the globs and are not ignored, or fail with the reason.

    A folder within a repository obeys the repository's ignore file as well as its own.
    """
    rules = ok(await _rules(env, folder))
    choice = Choice(globs, rules)
    walked = await env.files.walk(
        folder, prune=lambda path: choice.passes_over(path.relative_to(folder))
    )
    if isinstance(walked, Failure):
        ok.fail(walked.failure().message)
    paths = [path for path in walked.unwrap() if choice.takes(path.relative_to(folder))]
    repository = env.repositories.find(folder)
    if repository and repository.root in folder.parents:
        paths = not_ignored(paths, repository.root, ok(await _rules(env, repository.root)))
    if repository and paths:
        names = {path: path.relative_to(folder).as_posix() for path in paths}
        git = Git(env, folder)
        ignored = await git.ignored([".", *names.values()])
        if git.failures:
            ok.fail(f"What git ignores cannot be told. {git.failures[0].message}")
        # A folder that was asked for is seeded even if git ignores all of it.
        paths = [path for path in paths if "." in ignored or names[path] not in ignored]
    return await _each_once(env, paths)


async def _each_once(env: HasFiles, paths: Sequence[Path]) -> list[Path]:
    """Keep one path for each real file, as when CLAUDE.md is a symlink to AGENTS.md.

    The file's real path is preferred, and otherwise the first.
    """
    chosen: dict[Path, Path] = {}
    for path in paths:
        real = (await env.files.resolve(path)).value_or(path)
        if real not in chosen or real == path:
            chosen[real] = path
    return sorted(chosen.values())


async def _rules(env: HasFiles, folder: Path) -> Outcome[str, str]:
    rules = await read_text(env, folder / IGNORE_FILE)
    if isinstance(rules, Failure) and not isinstance(rules.failure(), FileMissing):
        return Failure(
            f"{folder / IGNORE_FILE} cannot be read: {str(rules.failure()).rstrip('.')}."
        )
    return Success(rules.value_or(""))
