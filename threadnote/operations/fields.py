"""Request fields that many operations share, so that they are described and bounded alike."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from threadnote.pure.decoding import instant
from threadnote.pure.memory import limits
from threadnote.pure.shape import Spec


# As a field's converter, each of these lets type checkers take text where a Path or a date is kept.
def as_path(path: str | Path) -> Path:
    return Path(path)


def as_optional_path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)


def as_paths(paths: str | Path | Sequence[str | Path]) -> Sequence[Path]:
    return (Path(paths),) if isinstance(paths, str | Path) else tuple(map(Path, paths))


def as_optional_instant(when: str | date | datetime | None) -> datetime | None:
    return None if when is None else instant(when)


def a_note(help: str, minimum: int | None = 1) -> Spec:
    return Spec(help, minimum=minimum, maximum=limits.MAX_REF, names_note=True)


Ref = Annotated[str, a_note("A note's id or its start, topic or URI.")]
Project = Annotated[
    str | None, Spec("The project; by default the git repository's.", maximum=limits.MAX_NAME)
]
Cwd = Annotated[Path | None, Spec("A folder in the git repository that this is about.")]
AllProjects = Annotated[bool, Spec("Look in every project, not only this one.")]
Limit = Annotated[int, Spec("How many to give at most.", minimum=1, maximum=100_000)]
Offset = Annotated[int, Spec("How many to skip.", minimum=0, maximum=10**12)]
Since = Annotated[
    str | None,
    Spec("Only what changes since this branch made doubtful.", minimum=1, maximum=limits.MAX_REF),
]
Format = Annotated[
    Literal["text", "sarif", "github"], Spec("The last two show findings on a pull request.")
]


ByUser = Annotated[bool, Spec("A person wrote or checked these words, not an agent.")]
BY_USER: Mapping[str, Any] = {"authority": "user_approved", "trust": "approved"}


Overwrite = Annotated[
    bool, Spec("Take the files as they are, over corrections, and though they were forgotten.")
]
