"""Building a case: everything a reader is shown to decide whether a text is still true.

A case has the text, the code that it relied on when it was last known to be true, and as much of
the current code as fits. That code is, in order: where its quotes are now, what it cites and names,
the best other matches in source, documents and tests, and the definitions that all of these call.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain, groupby, islice, zip_longest
from textwrap import dedent
from typing import NamedTuple

from threadnote.pure.code.citation import Citation
from threadnote.pure.doubt.excerpts import Excerpts, Focus
from threadnote.pure.doubt.file import File, whole_word_pattern
from threadnote.pure.doubt.quotes import RESEMBLES, Trace, where_it_stood
from threadnote.pure.doubt.relevance import Match, Topic, cited_lines, names_in, terms_in
from threadnote.pure.doubt.roles import Role, role_of
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.memory.summary import opening
from threadnote.pure.redaction import redact

MAX_CASE = 5000

_TEXT_ROOM, _EARLIER_ROOM, _SEARCH_ROOM = 1500, 800, 900
_ROLES: Mapping[Role, float] = {"code": 1.0, "config": 1.0, "test": 0.6, "prose": 0.7}
_FILES_READ, _DOCUMENTS_READ, _MANIFESTS_READ = 30, 150, 4
_MOST_WEIGHED, _MOST_MATCHES = 500, 14
# Once a shown match has a term, the term keeps this fraction of its weight for later matches.
_COVERED = 0.6
_APART = 8
_LEAST_PART = 6
_CALL = re.compile(r"\b([A-Za-z_]\w{3,})(?:\(|(?<=[A-Z0-9_]{4})\b)")
_TELLS_OF_A_CHANGE = re.compile(r"(?i)\b(?:remov|dropp?|no longer|renam|replac|breaking)")
_VERSION = re.compile(r"\d\.\d|>\d+<")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*")
_HEADING = re.compile(r"^(?:EARLIER CODE, |SEARCHES AND CHECKS, |THE CODE NOW$).*", re.MULTILINE)
_CODE_NAME = re.compile(r"(?<![\w./-])(?:[\w-]+/)*[\w$-]*\w(?:\.\w+)*")


class Subject(NamedTuple):
    """The input to a case: a text, the traces of its quotes, its citations and rule findings.

    Each finding is a sentence, with the path and line that it is about. A text from a document may
    also have `context`, which is shown but not judged, and `about`, which is searched for in place
    of the text. `searches` replaces the default sentences about search results, and `places` are
    shown first.
    """

    text: str
    traces: Sequence[Trace] = ()
    cites: Sequence[Citation] = ()
    findings: Sequence[tuple[str, str, int]] = ()
    context: str = ""
    about: str = ""
    searches: Sequence[str] | None = None
    places: Sequence[Focus] = ()


def case_of(subject: Subject, tree: Tree) -> str:
    """Build the case for a text against a tree: at most 5,000 characters, redacted."""
    subject = subject._replace(text=_abridged(subject))
    topic = Topic(subject.about or _with_lost_quotes(subject), tree)
    text, context = map(_without_blank_lines, (subject.text.strip(), subject.context))
    parts = [
        f"NOTE\n{text}",
        context and f"WHERE THE NOTE STANDS, WHICH IS NOT TO BE JUDGED\n{context}",
        _section("EARLIER CODE, WHEN IT WAS LAST KNOWN TRUE", _earlier(subject), _EARLIER_ROOM),
        _section(
            "SEARCHES AND CHECKS, WHICH MAY MISLEAD", _searches(subject, topic, tree), _SEARCH_ROOM
        ),
        "THE CODE NOW",
    ]
    head = redact("\n\n".join(filter(None, parts)))[0]
    excerpts = Excerpts(topic, MAX_CASE - len(head) - 1)
    leading = list(_leading(subject, topic, tree))
    matches = list(_best_matches(topic, tree, leading))
    # Every place is first shown narrowly, so that a long definition cannot crowd out the others.
    first = [*leading, *matches[:5]]
    for focus in first:
        excerpts.add_window(focus, 3)
    for focus in _versions(topic, tree):
        excerpts.add_window(focus, 0)
    for focus in chain.from_iterable(zip_longest(leading[:3], matches[:2])):
        if focus:
            excerpts.add_definition(focus)
    for focus in [*islice(_called(first[:4], topic, tree), 2), *matches[5:]]:
        excerpts.add_window(focus, 3)
    for focus in first:
        excerpts.add_definition(focus)
    return f"{head}\n{excerpts or 'Nothing in the repository matches it.'}"[:MAX_CASE]


def shows(case: str, line: str) -> bool:
    """Whether the line that a reader quoted appears in the case's evidence, ignoring white space.

    The note's own text does not count. Part of a line is enough, unless it is so short that any
    case might contain it.
    """
    wanted = "".join(line.split())
    if len(wanted) < _LEAST_PART and wanted not in map("".join, map(str.split, case.split("\n"))):
        return False
    return any(map(str.isalnum, wanted)) and wanted in evidence_in(case)


def evidence_in(case: str) -> str:
    """Return the part of a case that a verdict may rely on: no note, headings or white space."""
    starts = (case.find(f"\n\n{it}") for it in ("EARLIER CODE", "SEARCHES AND", "THE CODE NOW"))
    evidence = _HEADING.sub("", case[min((at for at in starts if at >= 0), default=0) :])
    return "".join(evidence.split())


def is_shown_whole(text: str) -> bool:
    """Whether a case has room for all of a text."""
    return len(text.strip()) <= _TEXT_ROOM


def _abridged(subject: Subject) -> str:
    """Return the text, cut down if it is long to the sentences closest to the changed code."""
    if is_shown_whole(subject.text):
        return subject.text
    changed = [it.quote.text for it in subject.traces if it.needs_a_look]
    terms = set(terms_in(" ".join([*changed, *(it for it, _, _ in subject.findings)])))
    sentences = [_cut(it, _TEXT_ROOM // 2) for it in _SENTENCE_END.split(subject.text.strip())]
    order = sorted(range(len(sentences)), key=lambda at: -len(terms & {*terms_in(sentences[at])}))
    kept, room = set(), _TEXT_ROOM
    for at in order:
        if (room := room - len(sentences[at]) - len(" … ")) < 0:
            break
        kept.add(at)
    runs = groupby(range(len(sentences)), key=kept.__contains__)
    return " ".join(" ".join(sentences[at] for at in run) if shown else "…" for shown, run in runs)


def _without_blank_lines(text: str) -> str:
    """Remove blank lines. They start a section, so a text could use one to pose as code."""
    return "\n".join(filter(str.strip, text.split("\n")))


def _with_lost_quotes(subject: Subject) -> str:
    """Return the text to search for: the note, plus the lost quotes that nothing resembles.

    The code that replaced a quote is likely to share words with it, even if not with the note.
    """
    lost = (it for it in subject.traces if it.state == "lost" and it.likeness < RESEMBLES)
    quotes = [it.quote.text[:200] for it in lost if not it.quote.picked]
    return "\n".join([subject.text, *quotes[:3]])


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 1] + "…"


def _section(heading: str, entries: Iterator[str], room: int) -> str:
    """Format a heading and as many whole entries as fit in `room`, or "" if there are none."""
    kept: list[str] = []
    for entry in dict.fromkeys(entries):
        if len(entry) < room:
            kept.append(entry)
            room -= len(entry) + 1
    return "\n".join([heading, *kept]) if kept else ""


def _earlier(subject: Subject) -> Iterator[str]:
    lost = [trace for trace in subject.traces if trace.state == "lost"]
    for trace in lost:
        quote = trace.quote
        state = "since changed" if trace.file else "the file is gone"
        height, at = quote.text.count("\n") + 1, quote.line - quote.passage_line
        around = 2 if len(lost) < 3 and not quote.picked else 0
        lines = quote.passage.split("\n")[max(at - around, 0) : at + height + around]
        code = dedent("\n".join(filter(str.strip, lines))) if quote.line else quote.text
        state = state if quote.line else "quoted, but never found there"
        yield f"--- {quote.path} ({state})\n{_cut(code, _EARLIER_ROOM // 2)}"
    for trace in subject.traces:
        if trace.state != "lost" and trace.file and not trace.quote.picked:
            state = f"now in {trace.file.path}" if trace.state == "moved" else "still there"
            yield f"--- {trace.quote.path} ({state})\n{opening(trace.quote.text, 120)}"


def _searches(subject: Subject, topic: Topic, tree: Tree) -> Iterator[str]:
    """Yield sentences that say whether the files and names in the text exist in the repository.

    An excerpt of code cannot show that.
    """
    if subject.searches is not None:
        yield from subject.searches
        return
    yield from (f"The file {path} exists." for path in topic.named_paths)
    text = subject.text
    lost = "\n".join(it.quote.text for it in subject.traces if it.state == "lost")
    for name in _CODE_NAME.findall(text):
        if _has_a_known_suffix(name, tree):
            yield from [] if tree.ending(name) else [f"No file is named {name}."]
            continue
        is_code = name.isidentifier() and _is_a_name(name, text)
        was_code = len(name) > 3 and terms_in(name) and whole_word_pattern(name).search(lost)
        if (is_code or was_code) and not any(tree.using(name)):
            yield f"No source file has the word {name}, outside comments."
    yield from (opening(sentence, 200) for sentence, _, _ in subject.findings)


def _is_a_name(word: str, text: str) -> bool:
    """Whether a word is a code name: spelled like an identifier, or first inside backticks."""
    return bool(names_in(word) or (terms_in(word) and re.search(rf"`{word}\b", text)))


def _has_a_known_suffix(name: str, tree: Tree) -> bool:
    return "." in name and name.rpartition(".")[2] in tree.memo(_suffixes)


def _suffixes(tree: Tree) -> set[str]:
    return {path.rpartition(".")[2] for path in tree.paths if "." in path[1:]}


def _leading(subject: Subject, topic: Topic, tree: Tree) -> Iterator[Focus]:
    """Yield the places that the text is known to be about, which the case shows first."""
    yield from subject.places
    yield from (Focus(it.file, it.added, it.added) for it in subject.traces if it.file and it.added)
    # A picked line that is still there is shown only if it is among the best matches.
    traces = [it for it in subject.traces if it.state == "lost" or not it.quote.picked]
    for trace in sorted(traces, key=lambda it: (it.quote.picked, it.state != "lost")):
        yield from _present_places(trace)
    for _, path, line in subject.findings[:2]:
        if line > 1 and (file := tree.file(path)):
            yield Focus(file, line, line)
    named = [(file, range(1, len(file.lines) + 1)) for file in tree.files(topic.named_paths[:3])]
    for file, lines in [*islice(cited_lines(subject.cites, tree), 4), *named]:
        inside = (match for match in topic.matches(file) if match.line in lines)
        best = max(inside, key=lambda match: match.score, default=None)
        yield _focus(best) if best else Focus(file, lines[0], lines[0])
    yield from islice(_defined(subject.about or subject.text, topic, tree), 3)


def _present_places(trace: Trace) -> Iterator[Focus]:
    """Yield where a quote or its closest match is now, and where a lost quote used to be."""
    if trace.file is None:
        return
    resembles = trace.line and trace.likeness >= RESEMBLES
    if resembles:
        yield Focus(trace.file, trace.line, trace.last_line)
    may_be_elsewhere = trace.state == "lost" and not (resembles and trace.quote.picked)
    if may_be_elsewhere and (line := where_it_stood(trace.quote, trace.file)):
        yield Focus(trace.file, line, line)


def _versions(topic: Topic, tree: Tree) -> Iterator[Focus]:
    """The lines of the main manifests that give a version of something which the text names."""
    lines = [
        match
        for file in tree.manifests[:_MANIFESTS_READ]
        for match in topic.matches(file)
        if _VERSION.search(match.text)
    ]
    best = nlargest(2, lines, key=lambda it: topic.weight_of(it.terms) - len(it.text) / 500)
    return map(_focus, best)


def _defined(text: str, topic: Topic, tree: Tree) -> Iterator[Focus]:
    """Yield the definition of each name in a text, preferring the one with most of its terms."""

    def weight(focus: Focus) -> float:
        body = focus.file.excerpt(focus.line, min(focus.last_line, focus.line + _APART))
        return topic.weight_of(terms_in(body))

    for word in dict.fromkeys(re.findall(r"[A-Za-z_]\w+", text)):
        if _is_a_name(word, text) or (word[0].isupper() and terms_in(word)):
            yield from nlargest(1, islice(_definitions(word, tree), 6), key=weight)


def _definitions(name: str, tree: Tree) -> Iterator[Focus]:
    paths = [path for path in tree.mentioning(name) if role_of(path) == "code"]
    for file in tree.files(paths[:_FILES_READ]):
        for symbol in file.defining(name):
            line = next((it for it in file.lines_with(name) if it >= symbol.start), symbol.start)
            yield Focus(file, line, min(symbol.end, line + 6))


def _called(places: Sequence[Focus], topic: Topic, tree: Tree) -> Iterator[Focus]:
    """The definitions of the functions and constants that some places use, the likeliest first."""
    code = (line for it in places for line in it.file.lines[max(it.line - 3, 0) : it.last_line + 2])
    names = dict.fromkeys(_CALL.findall("\n".join(code)))
    names_by_weight = sorted(names, key=lambda name: -topic.weight_of(terms_in(name)))[:6]
    tree.expect(names_by_weight)
    for name in names_by_weight:
        # If a name has several definitions, we cannot tell which one is called.
        if len(found := list(islice(_definitions(name, tree), 2))) == 1:
            yield found[0]


def _best_matches(topic: Topic, tree: Tree, leading: Sequence[Focus]) -> Iterator[Focus]:
    """Yield the best-matching lines in the tree, spaced apart and favouring terms not yet shown."""
    paths = [*topic.best_paths(_ROLES, _FILES_READ), *_tests_of(leading[:2], tree)]
    files = [*(it.file for it in leading), *tree.files(paths), *tree.memo(_documents)]
    distinct = {file.path: file for file in files}.values()
    rated = ((match, _preference(match)) for file in distinct for match in topic.matches(file))
    left = nlargest(_MOST_WEIGHED, rated, key=lambda each: each[0].score * each[1])
    covered: set[str] = set()
    by_role, by_path = Counter[Role](), Counter[str]()

    def worth(each: tuple[Match, float]) -> float:
        match, preference = each
        known = sum(match.weights.get(term, 0) for term in covered)
        # Documents and tests tend to repeat one another, as do the lines of one file, so each
        # further match of the same kind counts less.
        repeats = 0.8 ** by_role[match.file.role] * 0.92 ** by_path[match.file.path]
        own = topic.weight_of(match.terms - covered) / 2
        return (match.score - (1 - _COVERED) * known + own) * preference * repeats

    for _ in range(_MOST_MATCHES):
        if not left:
            return
        best = max(left, key=worth)[0]
        yield _focus(best)
        covered |= best.terms
        if best.file.role in ("prose", "test"):
            by_role[best.file.role] += 1
        by_path[best.file.path] += 1
        left = [it for it in left if not _repeats(it[0], best)]


def _preference(match: Match) -> float:
    """Weight a match by its kind of line.

    Code counts for more than a comment. In a document, a line that describes a change counts extra.
    """
    file = match.file
    if file.role == "prose":
        # A paragraph on one line has many words by chance.
        brevity = min(1.0, (150 / len(match.text)) ** 0.25)
        return _ROLES["prose"] * brevity * (1.35 if _TELLS_OF_A_CHANGE.search(match.text) else 1)
    return _ROLES[file.role] * (1 if file.lines[match.line - 1].strip() else 0.85)


def _repeats(match: Match, shown: Match) -> bool:
    """Whether a line is near one that is shown, or is the same as it."""
    is_near = match.file is shown.file and abs(match.line - shown.line) <= _APART
    return is_near or match.text == shown.text


def _tests_of(places: Sequence[Focus], tree: Tree) -> Iterator[str]:
    """A few of the tests that use the definitions around some places."""
    for symbol in filter(None, (each.file.around(each.line) for each in places)):
        yield from [path for path in tree.mentioning(symbol.leaf) if role_of(path) == "test"][:3]


def _documents(tree: Tree) -> list[File]:
    """Read the documents nearest the root, so that contributors' docs come before a long manual."""
    paths = sorted(path for path in tree.paths if role_of(path) == "prose")
    return list(tree.files(sorted(paths, key=lambda path: path.count("/"))[:_DOCUMENTS_READ]))


def _focus(match: Match) -> Focus:
    return Focus(match.file, match.line, match.line)
