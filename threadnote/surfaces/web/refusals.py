"""Rewording failures for pages: titles for ids, labels for fields, and no advice about flags."""

import re
from collections.abc import Iterable, Mapping

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.confirm import NothingToConfirm
from threadnote.pure.live.problems import CommandNotAllowed
from threadnote.pure.memory.problems import TopicTaken
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import FieldError, Invalid, Problem

OUTDATED = "That has changed since it was shown, so nothing was done. This is how it stands now."

_BY_CODE = {
    "note_changed": OUTDATED,
    "review_changed": OUTDATED,
    "target_changed": OUTDATED,
    "changed_since_shown": OUTDATED,
    "graph_changed": OUTDATED,
    "guide_changed": OUTDATED,
    "atoms_not_found": OUTDATED,
    "note_not_found": "There is no such note. It may have been forgotten.",
    "external_id_taken": "Another note has been imported in this one's place.",
    "no_conflict": "That conflict has been settled already.",
    "review_not_found": "That proposal is no longer stored.",
    "candidate_erased": "That proposal has been forgotten.",
    "candidate_settled": "Someone has decided that proposal already.",
    "graph_not_found": "There is no such reasoning. It may have been deleted.",
    "guide_not_found": "There is no such guide. It may have been renamed or deleted.",
    "run_not_found": "There is no such run. It may have been pruned.",
    "question_not_found": "That question has been answered already.",
    "live_testing_off": "Nothing was run. Start watching first.",
}
_LABELS = {
    "add_pitfalls": "The pitfall",
    "as_of": "The date",
    "about": "The file",
    "atom": "Step",
    "cites": "Citations:",
    "cwd": "The folder that the manager was started in",
    "graph": "This reasoning",
    "graphKey": "That page",
    "path": "The path",
    "refs": "The notes:",
    "run": "The tests did not run:",
    "tags": "Tags:",
    "target": "The other note",
}
_REF = re.compile(r"\btn_[0-9a-f]{16}\b(?!\.md)|threadnote://\S+\.md")
# A warning that quotes the other note needs no title before the quotation.
_QUOTED_REF = re.compile(r"(?:(?<=newer note )|(?<=superseded by ))tn_[0-9a-f]{16}: (.+)")
_FLAG_ADVICE = re.compile(r",? or [^,;.]* --[a-z-]+")


def message_of(problem: Problem) -> str:
    """What to tell a person who can see the page. It may still name notes by their ids."""
    match problem:
        case Invalid(errors):
            return " ".join(map(_sentence, errors))
        case NothingToConfirm(reason=reason):
            return f"That cannot be confirmed: {reason}."
        case TopicTaken(holder=holder):
            return f"{holder} has taken this note's topic. Archive that one first."
        case CommandNotAllowed(command):
            return f"This project's tests run with `{command}`. Allow that under Live tests first."
    return _BY_CODE.get(problem.code) or problem.message


def _sentence(error: FieldError) -> str:
    name = re.split(r"[.\[]", error.field)[0]
    label = _LABELS.get(name) or (name and f"The {name.replace('_', ' ')}")
    return f"{label} {_FLAG_ADVICE.sub('', error.reason).rstrip('.')}.".lstrip()


async def titles_in(env: Env, texts: Iterable[str]) -> dict[str, str]:
    """The titles of the notes that the texts name, by the id or URI that names each."""
    refs = {ref for text in texts for ref in _REF.findall(text)}

    def read(tx: Transaction) -> dict[str, str]:
        return {ref: note.title for ref in refs if (note := tx.notes.find(ref))}

    return (await env.store.read(read)).value_or({}) if refs else {}


def with_titles(text: str, titles: Mapping[str, str]) -> str:
    """A text with a title in place of each id or URI of a note."""

    def title(found: re.Match[str]) -> str:
        return f"“{opening(titles[found[0]], 60)}”" if found[0] in titles else found[0]

    return _REF.sub(title, _QUOTED_REF.sub(r"“\1”", text))


async def titled(env: Env, text: str) -> str:
    return with_titles(text, await titles_in(env, [text]))


async def explain(env: Env, problem: Problem) -> str:
    return await titled(env, message_of(problem))
