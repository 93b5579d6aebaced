"""Reading the instruction files that an agent's client has already put in its context."""

from pathlib import Path

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.pure.doubt.claims.references import Imports
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.hooks.prompts import bare_words
from threadnote.pure.lint.excerpt import copied
from threadnote.pure.lint.markup import read_markup
from threadnote.pure.setup.clients import CLIENTS

_MOST_BYTES = 256 * 1024
_MOST_IMPORTS = 10
# The files at a repository's root that each client reads as it starts.
_LOADS = {
    "claude": ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
    "gemini": ("GEMINI.md",),
    "copilot": ("AGENTS.md", ".github/copilot-instructions.md"),
}
_USUALLY_LOADS = ("AGENTS.md",)


async def loaded_by(env: Env, client: str) -> str:
    """The words of the instruction files that a client reads, for `is_in`.

    They are the user's own file, those at the repository's root, and what these import.
    """

    async def read(path: Path) -> str:
        return decode_anyway((await env.files.read_bytes(path, _MOST_BYTES)).value_or(b""))

    paths = [places_of(env).instructions(it) for it in CLIENTS if it == client]
    if repository := env.repository:
        paths += [repository.root / name for name in _LOADS.get(client, _USUALLY_LOADS)]
    texts = {path: await read(path) for path in paths}
    if client in ("claude", "gemini"):
        imported = [path.parent / it for path, text in texts.items() for it in _imports_in(text)]
        texts |= {path: await read(path) for path in imported[:_MOST_IMPORTS]}
    return bare_words("\n".join(texts.values()))


def _imports_in(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if "@" in line)
    references = (each for line in lines for each in read_markup(copied(line, 0))[1])
    return [each.path for each in references if isinstance(each, Imports) and each.firm]
