"""Whether a statement needs a reader, and the case that the reader is shown."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from threadnote.pure.doubt import rules
from threadnote.pure.doubt.cases import MAX_CASE, Subject, case_of
from threadnote.pure.doubt.excerpts import Focus
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.doubt.instruction_files import folder_of
from threadnote.pure.doubt.messages import message_of
from threadnote.pure.doubt.relevance import expect_words, terms_in
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.lint.changed_lines import ChangedLines, changed_lines
from threadnote.pure.lint.context import lead_ins
from threadnote.pure.lint.dating import words_of
from threadnote.pure.lint.mentions import Mention, expect_mentions, mentions_in
from threadnote.pure.lint.secrets import without_secrets
from threadnote.pure.lint.statements import Statement
from threadnote.pure.lint.verdict import claims_of
from threadnote.pure.memory.summary import DOUBTED, opening

# With fewer terms than this, a statement is searched for together with what introduces it.
_FEWEST_TERMS = 4
_LABEL = re.compile(r"\*\*[^*]++\*\*(?::|(?<=:\*\*))")
_LONGEST_CONTEXT = 450
_LONGEST_FINDING = 200
_MOST_SUPPORTS = 3


class Question(NamedTuple):
    """A statement to ask a reader about, with its source text and the lines that introduce it."""

    document: str
    statement: Statement
    written: str
    lead_ins: Sequence[str]

    @property
    def about(self) -> str:
        """The text to search for in order to find the statement's code."""
        text = self.statement.text
        stands_alone = "`" in text or len({*terms_in(text)}) >= _FEWEST_TERMS
        return text if stands_alone else " ".join([text, *self.lead_ins[-1:]])


class Evidence(NamedTuple):
    """The changes in the repository that are relevant to a statement."""

    lines: ChangedLines
    mentions: Sequence[Mention]
    findings: Sequence[Finding]

    @property
    def changes(self) -> list[str]:
        """A string for each change, which stays the same when lines move or other code changes."""
        found = (f"{it.rule} {it.name} {it.after}" for it in self.findings if it.doubt >= DOUBTED)
        return sorted(
            [*self.lines.texts, *(it.change for it in self.mentions if it.change), *found]
        )


def question_of(
    document: str, lines: Sequence[str], statements: Sequence[Statement], statement: Statement
) -> Question:
    """Build the question for one of a document's statements."""
    written = "\n".join(lines[statement.start - 1 : statement.end])
    return Question(document, statement, written, lead_ins(lines, statements, statement))


def can_be_false(statement: Statement) -> bool:
    """Whether a statement asserts anything. A heading or label does only if it names code."""
    is_label = _LABEL.fullmatch(statement.text)
    if statement.kind == "prose" and (is_label or statement.text == statement.heading):
        return any(mark in statement.text for mark in "`/.")
    return not statement.aside and bool(terms_in(statement.text))


def expect_question(question: Question, tree: Tree) -> None:
    """Tell a tree all that a question will search for, so that it reads its files once."""
    expect_words(question.about, tree)
    expect_mentions(question.statement.text, tree)


def evidence_of(question: Question, findings: Sequence[Finding], then: Tree, now: Tree) -> Evidence:
    """Compare the code that bears on a statement in two trees."""
    statement = question.statement
    mentions = mentions_in(statement.text, then, now, is_code=statement.kind == "command")
    return Evidence(changed_lines(question.about, then, now), mentions, findings)


def case_fingerprint(question: Question, evidence: Evidence) -> str:
    """Return the key for storing a verdict, which changes with the wording or the evidence."""
    words = " ".join([*map(words_of, question.lead_ins[-1:]), *question.statement.text.split()])
    parts = [question.document, words, *evidence.changes]
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:32]


def case_for(question: Question, evidence: Evidence, now: Tree) -> str:
    """Build the case for a statement: everything that a reader is shown."""
    shown = [it for it in evidence.findings if it.doubt >= DOUBTED]
    checks = [opening(message_of(it), _LONGEST_FINDING) for it in shown]
    subject = Subject(
        text=question.written,
        traces=evidence.lines.removed,
        findings=[(check, it.path, it.line) for check, it in zip(checks, shown, strict=True)],
        context=_context(question),
        about=question.about,
        searches=[*checks[:2], *(it.sentence for it in evidence.mentions)],
        places=[*evidence.lines.places, *islice(_supports(question, now), _MOST_SUPPORTS)],
    )
    return without_secrets(case_of(subject, now), evidence.findings)[:MAX_CASE]


def _supports(question: Question, now: Tree) -> Iterator[Focus]:
    """Yield the lines that now support the statement's claims, such as a task's definition."""
    claims = claims_of(question.statement)
    for support in rules.support_for(claims, now, folder_of(question.document)):
        if support.line and (file := now.file(support.path)):
            yield Focus(file, support.line, support.line)


def _context(question: Question) -> str:
    statement = question.statement
    kind = "a line" if statement.kind == "prose" else "a line of a code block"
    lines = [f"It is {kind} in {question.document}{', under:' if question.lead_ins else '.'}"]
    lines += question.lead_ins[-4:]
    if statement.kind == "example" and statement.text.strip("`") not in question.written:
        lines.insert(1, f"With its whole path: {opening(statement.text, 120)}")
    return "\n".join(lines)[:_LONGEST_CONTEXT]
