"""The rule for a claim of how many things a folder or a class has: count-changed."""

import re

from threadnote.pure.doubt.claims import Counts
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree

# A smaller number would match some count by chance.
_FEWEST = 4
_MOST_FILES = 200


def holds(claim: Counts, tree: Tree, folder: str) -> bool:
    counts = [count for count, _ in _counts(claim, tree).values()]
    return not counts or int(claim.written) in counts


def support(claim: Counts, tree: Tree, folder: str) -> Support | None:
    for kind, (count, path) in _counts(claim, tree).items():
        if count == int(claim.written):
            return Support(claim=claim.key, kind=kind, name=claim.holder, path=path)
    return None


def check(claim: Counts, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None or holds(claim, tree, folder) or was.kind not in (now := _counts(claim, tree)):
        return None
    count, path = now[was.kind]
    before = f"{claim.written} {claim.noun}"
    return finding("count-changed", claim, claim.holder, path, before=before, after=str(count))


def _counts(claim: Counts, tree: Tree) -> dict[str, tuple[int, str]]:
    """Count the things in each possible way. Maps each way to its count and the path counted."""
    if int(claim.written) < _FEWEST:
        return {}
    named = rf"\w*?{re.escape(claim.noun.removesuffix('s').title())}\b"
    if "/" not in claim.holder:
        opening = re.compile(rf"class {re.escape(claim.holder)}\(([^)]{{0,2000}}+)")
        for file in tree.files(tree.mentioning(claim.holder)[:_MOST_FILES]):
            if found := opening.search(file.text):
                count = len(re.findall(rf"\b{named}", found[1]))
                return {"bases": (count, file.path)} if count else {}
        return {}
    folders = [it for it in tree.ending(claim.holder.strip("./")) if role_of(f"{it}/a") != "test"]
    depths = [it.count("/") for it in folders]
    # Of several folders of one name, a text that gives no more of the path means the outermost.
    if not folders or depths.count(depths[0]) > 1:
        return {}
    top = folders[0]
    inside = [it for it in tree.paths if it.startswith(f"{top}/")]
    defined = re.compile(rf"(?m)^(?:\w++ ){{0,3}}(?:class|struct|interface|trait) ({named})")
    types = {it for file in tree.files(inside[:_MOST_FILES]) for it in defined.findall(file.text)}
    entries = {it.removeprefix(f"{top}/").partition("/")[0] for it in inside}
    # Index files and READMEs are not counted. Entries count only if the noun is "files" or the
    # folder's name.
    things = {it for it in entries if not it.lower().startswith(("_", ".", "index.", "readme"))}
    is_their_folder = claim.noun in ("files", top.rpartition("/")[2])
    counts = {"types": len(types), "entries": len(things) if is_their_folder else 0}
    return {kind: (count, top) for kind, count in counts.items() if count}
