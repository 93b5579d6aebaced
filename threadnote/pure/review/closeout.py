"""Turning the lessons of a piece of work into up to three proposed notes."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from attrs import frozen

from threadnote.pure.handoff.text import Progress, handoff_text, handoff_title
from threadnote.pure.handoff.work_tree import WorkTree
from threadnote.pure.memory.summary import opening
from threadnote.pure.review.review import Origin, Proposal

_TOPIC_WORDS = 12
_TOPIC_LENGTH = 80
_TITLE_LENGTH = 100


@frozen(kw_only=True)
class Lessons:
    """The content of a closeout.

    It must already be redacted, because topics and titles are made by truncating it.
    """

    origin: Origin
    topic: str | None = None
    decisions: Sequence[str] = ()
    invariants: Sequence[str] = ()
    preferences: Sequence[str] = ()
    handoff: Sequence[str] = ()


def proposals_from(lessons: Lessons, tree: WorkTree | None) -> Iterator[Proposal]:
    """Yield a proposal for each of: decisions and invariants, preferences, and the handoff.

    A part that is empty gives no proposal.
    """
    task = lessons.origin.task
    topic = lessons.topic or topic_for(task)
    sections = {"Decisions": lessons.decisions, "Invariants": lessons.invariants}
    durable = [f"## {name}\n{text}" for name, items in sections.items() if (text := _list(items))]
    if durable:
        yield Proposal(text="\n\n".join(durable), topic=topic, title=opening(task, _TITLE_LENGTH))
    if preferences := _list(lessons.preferences, bare_if_one=True):
        yield Proposal(text=preferences, kind="preference", topic=topic)
    if steps := _list(lessons.handoff, bare_if_one=True):
        branch = tree.branch if tree else None
        progress = Progress(task=task, next_step=steps, outcome=lessons.origin.outcome)
        yield Proposal(
            text=handoff_text(progress, tree),
            kind="handoff",
            topic=lessons.topic or branch or topic,
            title=handoff_title(task, branch),
        )


def topic_for(task: str) -> str | None:
    """A task's first words, as a name.

    >>> topic_for("Fix VAT rounding (EU)"), topic_for("C++ tips"), topic_for("?")
    ('fix-vat-rounding-eu', 'c++-tips', None)
    """
    return "-".join(re.findall(r"\w[\w+#]*", task.lower())[:_TOPIC_WORDS])[:_TOPIC_LENGTH] or None


def _list(items: Sequence[str], *, bare_if_one: bool = False) -> str:
    said = list(dict.fromkeys(filter(None, map(str.strip, items))))
    if bare_if_one and len(said) == 1:
        return said[0]
    return "\n".join(f"- {indent(item, '  ').lstrip()}" for item in said)
