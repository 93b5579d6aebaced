"""How a form names the version of what its page showed.

Every action has one `Version`. A template cannot draw the action's form without the thing that was
shown, and the server refuses a post that lacks the version's fields.
"""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

from threadnote.pure.memory.uri import short_hash


@frozen
class Version:
    """For each field of an operation's request, how to read it from a thing that was shown."""

    fields: Mapping[str, Callable[[Any], object]]

    def of(self, shown: object) -> dict[str, list[object]]:
        """The fields' values for one thing, or for a list of things."""
        things = shown if isinstance(shown, list) else [shown]
        return {name: [read(each) for each in things] for name, read in self.fields.items()}


NOTE = Version({"seen": lambda note: f"{note.id}@{note.version}"})
NOTE_AND_CODE = Version({"seen": lambda note: note.seen})
CORRECTION = Version(
    {**NOTE_AND_CODE.fields, "correction": lambda note: short_hash(note.ruling.correction)}
)
CONFIRMATION = Version({"seen": lambda confirmed: confirmed.confirmation})
REVIEW = Version({"revision": lambda review: review.revision})
GRAPH = Version({"key": lambda graph: graph.key, "step": lambda graph: graph.step})
GUIDE = Version({"seen": lambda guide: guide.updated_at.isoformat()})
RUN = Version({"started": lambda run: run.created_at.isoformat()})
COMMAND = Version({"seen": lambda stated: stated.digest})
# For an action that decides nothing about what was shown, such as a backup or a run of the tests.
UNVERSIONED = Version({})
