"""eval: measure recall on a user's own questions."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Annotated, NamedTuple, get_args

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.file_problems import FileProblem
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.fields import AllProjects, Cwd, Project, as_optional_path, as_path
from threadnote.operations.flows.recall import answer
from threadnote.operations.operation import operation
from threadnote.operations.search.reports import Evaluation, LevelScore
from threadnote.operations.search.request import MAX_QUERY, Mode, Recall, Recalled
from threadnote.pure.decoding import decode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.json_lines import lines_of, read_line
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.memory.draft import Name
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.search.hits import Level
from threadnote.pure.search.measures import CUTOFF, auc, mean, recall_at, reciprocal_rank
from threadnote.pure.shape import Spec

_MOST_BYTES = 64 * 1024 * 1024
_MISSES_SHOWN = 10


@frozen(kw_only=True)
class Evaluate:
    questions: Annotated[
        Path, Spec("JSON Lines with query, relevant and, if need be, project.")
    ] = field(kw_only=False, converter=as_path)
    project: Project = None
    all_projects: AllProjects = False
    mode: Mode = "auto"
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class _Labelled:
    query: Annotated[str, Spec(minimum=1, maximum=MAX_QUERY)]
    relevant: tuple[str, ...]
    project: Name | None = None


class _Trial(NamedTuple):
    """The outcome of asking one question.

    `ranked` names each hit as the question does, whether by id, URI or external id.
    """

    question: _Labelled
    result: Recalled
    ranked: list[str]
    seconds: float

    @property
    def right(self) -> bool:
        return bool(self.ranked) and self.ranked[0] in self.question.relevant


@operation(Evaluate, "reads", local=True)
@fallible
async def evaluate(
    ok: Ok[Invalid | FileProblem | StoreProblem], env: Env, request: Evaluate
) -> Evaluation:
    """Measure recall on your own questions.

    Each line is like {"query": "how do we deploy?", "relevant": ["ops/3"]}. `relevant` has the
    ids, URIs or external ids of the notes that answer it, and is empty where none does.

    $ threadnote eval questions.jsonl --mode lexical
    """
    data = ok(await env.files.read_bytes(request.questions, _MOST_BYTES))
    questions = ok(_read_questions(request.questions, data))
    trials = []
    with env.console.progress("Asking", len(questions), "questions") as progress:
        for question in questions:
            trial = ok(await _ask(env, request, question))
            trials.append(trial)
            progress.advance()
    return _summary(trials)


def _read_questions(path: Path, data: bytes) -> Outcome[list[_Labelled], Invalid]:
    questions = []
    for line in lines_of(data):
        question = line if isinstance(line, Malformed) else _question(*line)
        if isinstance(question, Malformed):
            return invalid("questions", f"{path}, {question.message}")
        questions.append(question)
    return Success(questions) if questions else invalid("questions", f"{path} has none")


def _question(number: int, line: str) -> _Labelled | Malformed:
    read = read_line(line, number, '{"query": "...", "relevant": ["..."]}')
    if isinstance(read, Failure):
        return read.failure()
    row = {key.lower(): value for key, value in read.unwrap().items()}
    known = {name: row[name] for name in ("query", "relevant", "project") if name in row}
    question = decode(_Labelled, known)
    if isinstance(question, Failure):
        return Malformed(number, question.failure().message)
    if question.unwrap().query.isspace():
        return Malformed(number, "query: must not be empty")
    return question.unwrap()


@fallible
async def _ask(
    ok: Ok[Invalid | StoreProblem], env: Env, request: Evaluate, question: _Labelled
) -> _Trial:
    asked = Recall(
        query=question.query,
        project=request.project or question.project,
        all_projects=request.all_projects,
        mode=request.mode,
        limit=CUTOFF,
        threshold=0,
        cwd=request.cwd,
    )
    start = env.time.monotonic()
    found = ok(await answer(env, asked))
    ranked = [
        next((name for name in (hit.external_id, hit.uri) if name in question.relevant), hit.id)
        or hit.id
        for hit in found[1].results
    ]
    return _Trial(question, found[1], ranked, env.time.monotonic() - start)


def _summary(trials: Sequence[_Trial]) -> Evaluation:
    answerable = [each for each in trials if each.question.relevant]
    ranks = [reciprocal_rank(each.ranked, each.question.relevant) for each in answerable]
    missed = [each.question.query for each, rank in zip(answerable, ranks, strict=True) if not rank]

    def recalled(k: int) -> float | None:
        return mean([recall_at(k, each.ranked, each.question.relevant) for each in answerable])

    def declined(some: Sequence[_Trial]) -> float | None:
        return mean([each.result.confidence.level == "no_answer" for each in some])

    def scores(right: bool) -> list[float]:
        return [each.result.confidence.score for each in trials if each.right == right]

    return Evaluation(
        questions=len(trials),
        answerable=len(answerable),
        mode=trials[-1].result.mode,
        recall_at_1=recalled(1),
        recall_at_5=recalled(5),
        recall_at_10=recalled(10),
        mrr=mean(ranks),
        auc=auc(scores(True), scores(False)),
        levels=tuple(_level_score(level, trials) for level in get_args(Level)),
        no_answer_when_answerable=declined(answerable),
        no_answer_when_unanswerable=declined(
            [each for each in trials if not each.question.relevant]
        ),
        median_ms=1000 * median(each.seconds for each in trials),
        misses=tuple(missed[:_MISSES_SHOWN]),
        warnings=next((each.result.warnings for each in trials if each.result.warnings), ()),
    )


def _level_score(level: Level, trials: Sequence[_Trial]) -> LevelScore:
    rights = [each.right for each in trials if each.result.confidence.level == level]
    return LevelScore(level=level, questions=len(rights), right=mean(rights))
