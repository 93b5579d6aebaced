"""What a recall is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.operations.fields import (
    AllProjects,
    Cwd,
    Project,
    as_optional_instant,
    as_optional_path,
)
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name, Ref
from threadnote.pure.memory.note import Kind
from threadnote.pure.search.hits import Confidence, Hit
from threadnote.pure.shape import Spec

MAX_QUERY = 20_000
MAX_HITS = 1000

Mode = Annotated[
    Literal["auto", "lexical", "hybrid"],
    Spec("Search by words alone, or by meaning too; auto does so once embeddings are installed."),
]


@frozen(kw_only=True)
class Recall:
    query: Annotated[str, Spec("A question, or a few words.", maximum=MAX_QUERY)] = field(
        default="", kw_only=False
    )
    project: Project = None
    projects: Annotated[
        Sequence[Name], Spec("Search these projects together.", maximum=limits.MAX_LIST)
    ] = ()
    workset: Annotated[
        str | None, Spec("Search the projects of this workset together.", maximum=limits.MAX_NAME)
    ] = None
    all_projects: AllProjects = False
    limit: Annotated[int, Spec("How many hits to give at most.", minimum=1, maximum=MAX_HITS)] = 10
    threshold: Annotated[
        float | None,
        Spec("The lowest score to give; 0 gives the best however weak.", minimum=0, maximum=1),
    ] = None
    budget: Annotated[
        int | None, Spec("Give the best hits that fit this many tokens.", minimum=1)
    ] = None
    tags: Annotated[
        Sequence[Name], Spec("Only notes with every tag.", maximum=limits.MAX_LIST)
    ] = ()
    kind: Annotated[Kind | None, Spec("Only notes of this kind.")] = None
    uri: Annotated[
        str | None, Spec("Only notes under this folder URI.", maximum=limits.MAX_REF)
    ] = None
    about: Annotated[
        str | None,
        Spec("Only notes tied to this file, folder or symbol.", maximum=limits.MAX_REF),
    ] = None
    files: Annotated[
        Sequence[Ref],
        Spec("Paths being worked on; notes about them rank higher.", maximum=limits.MAX_FILES),
    ] = ()
    mode: Mode = "auto"
    as_of: Annotated[datetime | None, Spec("Search the notes as they were at this time.")] = field(
        default=None, converter=as_optional_instant
    )
    include_archived: Annotated[bool, Spec("Also search notes that are not active.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Question:
    """A recall with its projects resolved.

    `projects` is None where all are searched. `project` is set where there is exactly one.
    """

    query: str
    projects: frozenset[str] | None
    project: str | None
    now: datetime
    as_of: datetime | None = None
    among: frozenset[str] | None = None
    versions: Mapping[str, int] = field(factory=dict)


@frozen(kw_only=True)
class Recalled:
    """The result of a recall.

    `mode` is how the search was done. `message` says why there are no results, if there are none.

    `warnings` are about the search as a whole, such as a model that could not be loaded.
    """

    query: str
    project: str | None
    mode: Literal["lexical", "hybrid"]
    confidence: Confidence
    results: tuple[Hit, ...]
    message: str | None
    warnings: tuple[str, ...]
