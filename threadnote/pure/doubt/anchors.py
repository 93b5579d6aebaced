"""Anchoring a note's claims to the code that supports them, and checking them again later.

An anchor is the stored form of a rule's `Support`, plus its line of code and its file's digest. So
a note can be judged without the old tree, and without any tree while those files are unchanged.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve

from threadnote.pure.code.baseline import Anchor, Anchoring, AnchorKind
from threadnote.pure.code.outline import digest
from threadnote.pure.code.snippets import redacted_lines
from threadnote.pure.doubt import rules
from threadnote.pure.doubt.claims import (
    Absent,
    Claim,
    Defines,
    DependsOn,
    Exists,
    HasCommand,
    Runs,
    Takes,
    claims_in,
)
from threadnote.pure.doubt.claims.names import is_file_name, is_identifier
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree, tree_of
from threadnote.pure.redaction import redact

MAX_READ = 20_000
MAX_CLAIMS = 500
TOO_LONG = (
    f"only its first {MAX_READ:,} characters and {MAX_CLAIMS} claims are held against the code. "
    "Split it to have it all watched"
)

# Increment this when the rules need different supports from the stored ones. Stored anchors are
# then rebuilt.
_FORMAT = "1"
_LONGEST_LINE = 250
# Every other claim is about a value.
_KINDS: Mapping[type[Claim], AnchorKind] = {
    Exists: "path",
    Runs: "command",
    HasCommand: "command",
    DependsOn: "dependency",
    Defines: "name",
    Takes: "option",
    Absent: "absence",
}


class Sign(NamedTuple):
    """A finding against an anchor's claim. `now` is the redacted line that it points to."""

    finding: Finding
    anchor: Anchor
    now: str = ""


@lru_cache(maxsize=1024)
def claims_of(text: str) -> tuple[Claim, ...]:
    """Return the distinct claims of a note, up to the number that is watched."""
    return _distinct_claims(text)[:MAX_CLAIMS]


def is_watched_in_full(text: str) -> bool:
    return len(text) <= MAX_READ and len(_distinct_claims(text)) <= MAX_CLAIMS


def is_current(text: str, anchoring: Anchoring) -> bool:
    """Whether stored anchors were made for the same claims that this release reads in the text."""
    return anchoring.claims == _mark_of(claims_of(text))


def anchor_claims(text: str, tree: Tree) -> Anchoring:
    """Create an anchor for each claim of a text that the tree supports."""
    claims = claims_of(text)
    by_key = {claim.key: claim for claim in claims}
    found = (_anchor(by_key[it.claim], it, tree) for it in rules.support_for(claims, tree))
    return Anchoring(tuple(filter(None, found)), claims=_mark_of(claims))


def unknown_in(text: str, anchoring: Anchoring, tree: Tree) -> tuple[str, ...]:
    """List the paths, tasks and symbols that a text clearly names but the tree does not have."""
    tied = {anchor.claim for anchor in anchoring.anchors}
    loose = [claim for claim in claims_of(text) if claim.key not in tied]
    missing = [
        it.name
        for it in rules.judge(loose, (), tree)
        if it.rule in ("path-missing", "task-missing")
    ]
    unheard_of = (
        it.written
        for it in loose
        if _is_surely_code(it) and not any(tree.mentioning(name) for name in it.names)
    )
    return tuple(dict.fromkeys([*missing, *(it for it in unheard_of if not tree.ending(it))]))


def signs_of(text: str, anchors: Sequence[Anchor], tree: Tree) -> list[Sign]:
    """Check some of a text's anchors against a tree, and return the findings, strongest first."""
    by_claim = {anchor.claim: anchor for anchor in anchors}
    claims = [claim for claim in claims_of(text) if claim.key in by_claim]
    found = rules.judge(claims, (_support(by_claim[it.key]) for it in claims), tree)
    signs = [Sign(it, by_claim[it.claim.key], _line_now(it, tree)) for it in found]
    return [*signs, *_rewritten([it for it in anchors if not it.claim], tree)]


def rebuild_anchors(text: str, old: Anchoring, then: Tree | None) -> Anchoring:
    """Rebuild the anchors that an earlier release stored, for the claims that this one reads.

    `then` is the tree of the commit at which the note was written, if the clone has it. For a file
    that had uncommitted changes, the lines saved in the old anchors are used instead.
    """
    claims = claims_of(text)
    digests = {it.path: it.digest for it in old.anchors if it.digest}
    committed = anchor_claims(text, then).anchors if then else ()
    exact = [
        it for it in committed if not it.digest or digests.get(it.path, it.digest) == it.digest
    ]
    # A few saved lines cannot show that a name was absent, or support a count.
    remnants = (
        it for it in anchor_claims(text, _remnants(old)).anchors if it.digest or it.kind == "path"
    )
    guessed = [evolve(it, digest=it.digest and digests.get(it.path, "")) for it in remnants]
    by_claim = {it.claim: it for it in (*guessed, *exact, *old.anchors)}
    anchors = [by_claim[claim.key] for claim in claims if claim.key in by_claim]
    # Drop the passages tied as "cited", since the citation already watches that code, and those
    # tied as "used", which say little about the note.
    own = (it for it in old.anchors if it.tied in ("named", "matched"))
    passages = [it for it in own if it.kind == "passage"]
    return Anchoring((*anchors, *passages), claims=_mark_of(claims))


def _distinct_claims(text: str) -> tuple[Claim, ...]:
    by_key: dict[str, Claim] = {}
    for claim in claims_in(text[:MAX_READ]):
        by_key.setdefault(claim.key, claim)
    return tuple(by_key.values())


def _mark_of(claims: Sequence[Claim]) -> str:
    return digest("\n".join([_FORMAT, *(it.key for it in claims)]).encode(errors="replace"))


def _anchor(claim: Claim, support: Support, tree: Tree) -> Anchor | None:
    """Build the anchor for a support, or None if its value is a secret and must not be stored."""
    kind = _KINDS.get(type(claim), "value")
    file = tree.file(support.path) if support.line or kind != "path" else None
    code, value = _line(file, support.line), support.value.strip("\"'")
    may_be_secret = "[REDACTED" in code or redact(f'{support.name} = "{value}"')[1]
    if kind in ("value", "dependency") and value and may_be_secret:
        return None
    anchor = Anchor(
        kind=kind,
        name=support.name,
        path=support.path,
        line=support.line,
        code=code,
        # A name can appear, and a count can change, in any file.
        digest=file.digest if file and kind != "absence" else "",
        value=support.value,
        claim=claim.key,
        found_as=support.kind,
    )
    if kind != "path":
        return anchor
    if file:
        return evolve(anchor, kind="name")
    inside = (path for path in tree.paths if path.startswith(f"{support.path}/"))
    witness = support.path if support.path in tree.paths else min(inside, default=support.path)
    return evolve(anchor, path=witness, code=support.path)


def _support(anchor: Anchor) -> Support:
    return Support(
        claim=anchor.claim,
        kind=anchor.found_as,
        name=anchor.name,
        path=anchor.subject,
        line=anchor.line,
        value=anchor.value,
    )


def _line(file: File | None, line: int) -> str:
    if file is None or not 0 < line <= len(file.lines):
        return ""
    return redacted_lines(file.text, file.lines[line - 1]).strip()[:_LONGEST_LINE]


def _line_now(found: Finding, tree: Tree) -> str:
    return _line(tree.file(found.path), found.line) if found.line else ""


def _is_surely_code(claim: Claim) -> bool:
    """Whether a claim clearly names a file or symbol, and not a product.

    PostgreSQL and Node.js look like code, but are neither in backticks nor in snake case.
    """
    name = claim.written
    if isinstance(claim, Exists):
        return claim.firm and "/" not in name and is_file_name(name) and name[0].islower()
    is_marked = claim.firm or "_" in name.strip("_")
    return isinstance(claim, Defines) and is_identifier(name) and is_marked and "-" not in name


def _rewritten(passages: Sequence[Anchor], tree: Tree) -> Iterator[Sign]:
    """Yield a weak sign for each passage, stored by an earlier release, that has left its file."""
    for anchor in (it for it in passages if it.kind == "passage"):
        file = tree.file(anchor.path)
        now = redacted_lines(file.text, file.text) if file else ""
        if "".join(anchor.code.split()) not in "".join(now.split()):
            name = anchor.name or f"line {anchor.line}"
            yield Sign(finding("support-changed", Claim(written=name), name, anchor.path), anchor)


def _remnants(old: Anchoring) -> Tree:
    """Build a tree from only the lines saved in some anchors, each at its original line number."""
    files: dict[str, dict[int, str]] = {it.path: {} for it in old.anchors if it.path}
    # A passage has its indentation, and so is the better copy of a line.
    for anchor in sorted(old.anchors, key=lambda it: it.kind == "passage"):
        if anchor.line:
            files[anchor.path] |= enumerate(anchor.code.split("\n"), anchor.line)
    return tree_of(
        {
            path: "\n".join(lines.get(at, "") for at in range(1, max(lines, default=0) + 1))
            for path, lines in files.items()
        }
    )
