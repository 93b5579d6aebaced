"""Taking a note's baseline: from the checkout as it stands, or from the commit of its date."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from typing import NamedTuple

from attrs import evolve

from threadnote.effects.store.service import Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.doubt.baselines import add_baseline, baselines_of, carried_baselines
from threadnote.operations.doubt.quotes import expect_texts, pin_quotes
from threadnote.operations.notes.versions import uncorrected_versions, written_at
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.trees import present_tree, tree_at
from threadnote.pure.anchors.passages import Cited
from threadnote.pure.anchors.tie import tie
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Baseline, key_of
from threadnote.pure.code.citation import Citation
from threadnote.pure.doubt.source import find
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.quote import Quote
from threadnote.pure.outcome import Success

_MANY = 50
# Whoever only reads must not wait for another's write.
_PATIENCE_SECONDS = 1.0


class NewBaseline(NamedTuple):
    """A baseline that lacks only its key, and what the text names that does not exist."""

    baseline: Baseline
    unknown: tuple[str, ...] = ()

    def of(self, note: Note, follows: str | None = None) -> Baseline:
        cites = tuple(evolve(each, code=None) for each in note.cites)
        return evolve(self.baseline, key=key_of(note), cites=cites, follows=follows)


UNTIED = NewBaseline(Baseline(key=""))


async def take(
    checkout: Checkout,
    text: str,
    cites: Sequence[Citation],
    commit: str | None = None,
    *,
    quotes: Sequence[Quote] = (),
) -> NewBaseline | None:
    """Tie a text to a commit, or else to the files as they stand. None if git cannot show them."""
    tree = await (tree_at(checkout, commit) if commit else present_tree(checkout))
    if tree is None:
        return None
    taken = await checkout.sources.work(partial(_tied, text, cites, tree, exact=bool(commit)))
    baseline = evolve(
        taken.baseline,
        commit=commit or await checkout.git.head(),
        repository=checkout.marks[-1],
        checkout=checkout.mark,
        quotes=await pin_quotes(checkout, text, quotes, cites, commit),
    )
    # What git ignores is in no tree, but exists.
    return NewBaseline(baseline, tuple(it for it in taken.unknown if not checkout.has(it)))


def _tied(text: str, cites: Sequence[Citation], tree: Tree, *, exact: bool) -> NewBaseline:
    """With `exact`, a citation is covered only if the tree has the very code that was cited."""
    cited, covered, folders = [], [], []
    for citation in cites:
        if citation.kind != "test" and (file := tree.files.get(citation.path)):
            found = find(citation, file.source)
            if found.verdict == "same" or (found.verdict == "changed" and not exact):
                spans = [None] if citation.kind == "file" else found.spans[-2:]
                cited += [Cited(file, span) for span in spans]
                covered.append(str(citation))
        elif citation.path not in tree.paths and citation.path in tree.ending(citation.path):
            folders.append(citation.path)
    anchoring, unknown = tie(text, tree, cited, also=folders)
    passages = {it.path for it in anchoring.anchors if it.tied == "cited"}
    covered = [str(it) for it in cites if str(it) in covered and it.path in passages] + folders
    return NewBaseline(Baseline(key="", anchoring=anchoring, covered=tuple(covered)), unknown)


async def anchor_notes(
    checkout: Checkout, notes: Sequence[Note], since: datetime | None = None
) -> dict[str, list[Baseline]]:
    """Give notes that have no baseline one, and store it if the store is free.

    Each is tied to the commit that it cited or that was current at its date. One that was written
    `since` is tied to the files as they stand.
    """
    env = checkout.env
    read = await env.store.read(lambda tx: [_origin(tx, note) for note in notes])
    if not isinstance(read, Success) or await present_tree(checkout) is None:
        return {}
    origins = dict(zip((note.id for note in notes), read.unwrap(), strict=True))
    found = {key: carried for key, (_, carried) in origins.items() if carried}
    notes = [note for note in notes if note.id not in found]
    commits = {
        note.id: "" if since and at >= since else await _commit_of(checkout, note, at)
        for note in notes
        for at in origins[note.id][:1]
    }
    await expect_texts(checkout, (note.text for note in notes if not note.quotes))
    bar = env.console.progress("Anchoring", len(notes), "notes") if len(notes) > _MANY else None
    with bar or nullcontext() as progress:
        for note in sorted(notes, key=lambda note: commits[note.id] or ""):
            commit = commits[note.id]
            taken = (
                None
                if commit is None
                else await take(checkout, note.text, note.cites, commit, quotes=note.quotes)
            )
            if taken:
                found[note.id] = [taken.of(note)]
            if progress:
                progress.advance()
    if found:
        with move_on_after(env.time, _PATIENCE_SECONDS + len(found) / 100):
            await env.store.write(partial(_store, checkout, found))
    return found


def _origin(tx: Transaction, note: Note) -> tuple[datetime, list[Baseline]]:
    """When a note first said what it says, and any baselines from then."""
    proof = note.cites, note.quotes
    earlier = [it for it in uncorrected_versions(tx, note) if (it.cites, it.quotes) == proof]
    carried = (carried_baselines(tx, each, note) for each in earlier)
    written = earlier[-1].updated_at if earlier else written_at(tx, note)
    return written, next(filter(None, carried), [])


async def _commit_of(checkout: Checkout, note: Note, written: datetime) -> str | None:
    cited = [(it.commit, it.path) for it in note.cites if it.commit and it.kind != "test"]
    if cited and (await checkout.git.has_each(cited[-1:]))[0]:
        return cited[-1][0]
    return await checkout.git.commit_at(written)


def _store(
    checkout: Checkout, found: Mapping[str, list[Baseline]], tx: Transaction
) -> Success[None]:
    notes = tx.notes.get_many(found)
    known = baselines_of(tx, notes.values())
    for note in notes.values():
        if note.id not in known and found[note.id][0].key == key_of(note):
            add_baseline(tx, note, found[note.id][0])
    checkout.register_in(tx)
    return Success(None)
