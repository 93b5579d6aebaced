"""A project's own test command, which runs only once the user has allowed it."""

import shlex
import tomllib
from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import field, frozen

from threadnote.effects.command import CommandProblem
from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing
from threadnote.effects.sources import inside
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.live.import_reports import (
    Report,
    ReportsImported,
    report_files,
    source_here,
    store_reports,
)
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.text import decode_text
from threadnote.pure.live.faults import fault_of
from threadnote.pure.live.outline import digest_of
from threadnote.pure.live.problems import CommandNotAllowed
from threadnote.pure.live.report_files import MAX_REPORT_BYTES
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

FILE_NAME = ".threadnote.toml"
MAX_PROJECT_FILE_BYTES = 64 * 1024
STDOUT = "-"

_SECONDS = 1800.0
_EXAMPLE = '[tests] with command = ["npm", "test"] and report = "junit.xml"'
# The digest of the allowed command, keyed by checkout.
_ALLOWED = Collection("local.live.allowed", str)


@frozen
class OwnCommand:
    """The test command that a project configures in .threadnote.toml.

    `report` is a file or folder relative to the repository's root, or - for the command's output.
    """

    command: tuple[str, ...]
    report: str

    @property
    def digest(self) -> str:
        return digest_of(repr((self.command, self.report)).encode())


RunProblem: TypeAlias = Invalid | CommandNotAllowed | CommandProblem | StoreProblem


@fallible
async def own_command(ok: Ok[Invalid], env: Env, root: Path) -> OwnCommand | None:
    """Read the project's test command from .threadnote.toml, or return None if it has none."""
    data = await env.files.read_bytes(root / FILE_NAME, MAX_PROJECT_FILE_BYTES)
    if isinstance(data, Failure):
        is_missing = isinstance(data.failure(), FileMissing)
        return None if is_missing else ok(invalid("", data.failure().message))
    if isinstance(text := decode_text(data.unwrap()), Failure):
        return ok(invalid(FILE_NAME, text.failure().message))
    try:
        tests = tomllib.loads(text.unwrap()).get("tests")
        if isinstance(tests, dict) and isinstance(tests.get("command"), str):
            tests["command"] = shlex.split(tests["command"])
    except ValueError as error:
        return ok(invalid(FILE_NAME, f"cannot be read: {error}"))
    match tests:
        case None:
            return None
        case {"command": [_, *_] as words, "report": str(report)} if inside(root, root / report):
            return OwnCommand(tuple(map(str, words)), report)
    return ok(invalid(FILE_NAME, f"needs {_EXAMPLE}, a path inside the repository"))


@frozen(kw_only=True)
class AllowCommand:
    revoke: Annotated[bool, Spec("Take the permission back.")] = False
    seen: Annotated[
        str | None, Spec("Refuse unless the command still has this digest.", maximum=100)
    ] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class CommandAllowed:
    command: str
    report: str
    allowed: bool


@operation(AllowCommand, "executes")
@fallible
async def allow_command(
    ok: Ok[Invalid | StoreProblem], env: Env, request: AllowCommand
) -> CommandAllowed:
    """Let watch and check --run use this repository's test command, until it changes.

    State it in .threadnote.toml, under [tests]: command = ["npm", "test"], report = "junit.xml".

    $ threadnote live allow
    """
    repository = env.repository
    if repository is None or (stated := ok(await own_command(env, repository.root))) is None:
        return ok(invalid("", f"No test command is stated. In {FILE_NAME}, write {_EXAMPLE}."))
    if request.seen not in (None, stated.digest):
        return ok(invalid("", "The command has changed since it was shown, and was not allowed."))
    key = digest_of(bytes(repository.root))

    def store(tx: Transaction) -> Success[None]:
        tx.records.put(_ALLOWED, key, "" if request.revoke else stated.digest)
        return Success(None)

    ok(await env.store.write(store))
    command = shlex.join(stated.command)
    return CommandAllowed(command=command, report=stated.report, allowed=not request.revoke)


async def is_allowed(env: Env, root: Path, stated: OwnCommand) -> Outcome[bool, StoreProblem]:
    key = digest_of(bytes(root))
    return await env.store.read(lambda tx: tx.records.get(_ALLOWED, key) == stated.digest)


@fallible
async def run_own(ok: Ok[RunProblem], env: Env, root: Path, stated: OwnCommand) -> ReportsImported:
    """Run the project's test command, with no shell, and import the reports that it wrote."""
    if not ok(await is_allowed(env, root, stated)):
        ok.fail(CommandNotAllowed(shlex.join(stated.command)))
    _, before = ok(await source_here(env, root))
    earlier = await _stamps(env, root / stated.report)
    running = env.command.run(
        *stated.command, cwd=root, timeout=_SECONDS, max_output=MAX_REPORT_BYTES, check=False
    )
    ran = ok(await running)
    reports = [Report("The output", ran.stdout_bytes, True)] if stated.report == STDOUT else []
    written = [
        it
        for it, stamp in (await _stamps(env, root / stated.report)).items()
        if stamp != earlier.get(it)
    ]
    for path in written:
        data = await env.files.read_bytes(path, MAX_REPORT_BYTES)
        reports.append(Report(str(path), data.value_or(b""), True))
    said = fault_of({"message": (ran.stderr or ran.stdout).strip()}).message
    errors = [] if reports else [f"The command wrote no {stated.report}. {said}".strip()]
    own = tuple(filter(None, (inside(root, path) for path in written)))
    # Results are tied to the source as it was at the start, so an edit during the run makes them
    # stale.
    return ok(await store_reports(env, root, before, reports, own, errors))


async def _stamps(env: Env, report: Path) -> dict[Path, object]:
    paths = await report_files(env, [report])
    stats = zip(paths, await env.files.stat_many(paths), strict=True)
    return {path: it.unwrap() for path, it in stats if isinstance(it, Success)}
