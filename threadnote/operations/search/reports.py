"""The results of `embeddings` and `eval`.

They are in their own module so that showing a recall does not import those operations.
"""

from typing import Literal

from attrs import frozen

from threadnote.pure.search.hits import Level


@frozen(kw_only=True)
class Embeddings:
    """The status of the embedding model.

    `mode` is what recall will use. `problem` says why an installed model cannot be used.
    """

    mode: Literal["lexical", "hybrid"]
    model: str | None = None
    dimensions: int | None = None
    embedded: int = 0
    pending: int = 0
    problem: str | None = None


@frozen(kw_only=True)
class LevelScore:
    """How many questions got a level of confidence, and in what share the first hit was right."""

    level: Level
    questions: int
    right: float | None


@frozen(kw_only=True)
class Evaluation:
    """The quality of recall, measured on a set of questions.

    Recall and MRR count answerable questions only; `auc` and `levels` count all.

    `auc` is the chance that a right first hit has a higher confidence than a wrong one. `misses`
    are some questions with no relevant note in the first ten. None means nothing to measure.
    """

    questions: int
    answerable: int
    mode: Literal["lexical", "hybrid"]
    recall_at_1: float | None
    recall_at_5: float | None
    recall_at_10: float | None
    mrr: float | None
    auc: float | None
    levels: tuple[LevelScore, ...]
    no_answer_when_answerable: float | None
    no_answer_when_unanswerable: float | None
    median_ms: float
    misses: tuple[str, ...]
    warnings: tuple[str, ...]
