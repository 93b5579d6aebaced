"""Request fields that many operations share, so that they are described and bounded alike."""

from pathlib import Path
from typing import Annotated

from threadnote.pure.memory import limits
from threadnote.pure.shape import Spec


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
