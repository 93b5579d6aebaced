"""What an agent's client has put in its context already: its instruction files."""

from threadnote.effects.env import Env
from threadnote.pure.doubt.claims.references import Imports
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.hooks.prompts import bare_words
from threadnote.pure.lint.excerpt import copied
from threadnote.pure.lint.markup import read_markup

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
    """The words of the repository's instruction files that a client reads, for `is_in`."""
    if (repository := env.repository) is None:
        return ""

    async def read(name: str) -> str:
        data = await env.files.read_bytes(repository.root / name, _MOST_BYTES)
        return decode_anyway(data.value_or(b""))

    texts = [await read(name) for name in _LOADS.get(client, _USUALLY_LOADS)]
    if client in ("claude", "gemini"):
        lines = (line for text in texts for line in text.splitlines() if "@" in line)
        references = (each for line in lines for each in read_markup(copied(line, 0))[1])
        imported = [each.path for each in references if isinstance(each, Imports) and each.firm]
        texts += [await read(name) for name in imported[:_MOST_IMPORTS]]
    return bare_words("\n".join(texts))
