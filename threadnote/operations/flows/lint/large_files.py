"""Noticing the statements that are about source files too large for the rules to read.

Most such files are generated and matter to no statement, so their size alone is no reason to fail.
"""

from collections.abc import Collection
from functools import partial

from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.views import FileNotRead
from threadnote.pure.doubt.claims import Claim, Defines, HasValue
from threadnote.pure.doubt.claims.names import is_identifier
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.source import MAX_FILE_BYTES, MAX_TEXT_BYTES
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.doubt.words import Scanner, is_binary


async def claims_in_large_files(
    checkout: Checkout, claims: Collection[Claim], now: Tree
) -> set[Claim]:
    """Find the claims about a name that occurs only in an oversized source file.

    Each such file is reported as not searched.
    """
    root, files = checkout.repository.root, checkout.env.files
    named = [(name, it) for it in claims if isinstance(it, Defines | HasValue) for name in it.names]
    names = {name for name, _ in named if is_identifier(name) and name.isascii()}
    paths = [it for it in now.paths if role_of(it) == "code"] if names else []
    stats = await files.stat_many(root / it for it in paths)
    hidden: set[str] = set()
    for path, stat in zip(paths, stats, strict=True):
        if (found := stat.value_or(None)) and found.size > MAX_TEXT_BYTES:
            data = (await files.read_bytes(root / path, MAX_FILE_BYTES)).value_or(b"")
            if only_there := await checkout.sources.work(partial(_only_in, data, names, now)):
                hidden |= only_there
                reason = f"it is over {MAX_TEXT_BYTES >> 20} MiB, and has `{min(only_there)}`."
                checkout.git.failures.append(FileNotRead(path, reason))
    return {claim for name, claim in named if name in hidden}


def _only_in(data: bytes, names: Collection[str], now: Tree) -> set[str]:
    found = () if is_binary(data) else Scanner(map(str.encode, names)).scan(data)
    present = map(bytes.decode, found)
    return {it for it in present if all(role_of(path) != "code" for path in now.mentioning(it))}
