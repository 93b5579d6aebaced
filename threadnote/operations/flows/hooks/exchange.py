"""One event from an agent, and the answer that is being put together for it."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import define, field

from threadnote.effects.env import Env
from threadnote.effects.files import FileStat
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.flows.hooks.sessions import reset_told, tell
from threadnote.pure.hooks.context import MAX_NOTES, CuedNote, Section, context_of
from threadnote.pure.hooks.events import Event, Moment
from threadnote.pure.outcome import Outcome

# Keys in `HookReply.told` that are not note ids: the standing rules were given, or are still owed.
RULES, RULES_DUE = "rules", "rules due"

_FILES_AT_HAND, _AGENTS_KEPT = 10, 100


class Call(NamedTuple):
    """An event, with the client that sent it and the folder in which it happened."""

    client: str
    moment: Moment
    event: Event
    cwd: Path | None

    @property
    def session(self) -> str:
        return self.event.session or f"{self.client} {self.cwd}"

    @property
    def agent(self) -> str:
        """The key of the agent to answer. A subagent has its parent's session, not its context."""
        return f"{self.session} {self.event.agent}" if self.event.agent else self.session


@define
class AgentState:
    """The in-memory state that a long-lived process keeps for one agent.

    `claimed` has the keys of what hooks have told it or are about to, since hooks can overlap.
    `examined` has each file's stat when its notes were last judged, or None if it was missing.
    `edited` are files whose notes are still to be judged. `transcript_read` is an offset.
    """

    claimed: set[str] = field(factory=set)
    at_hand: deque[str] = field(factory=lambda: deque(maxlen=_FILES_AT_HAND))
    examined: dict[str, FileStat | None] = field(factory=dict)
    edited: set[str] = field(factory=set)
    transcript_read: int = 0


def state_of(env: Env, agent: str) -> AgentState:
    """Get or create an agent's state. Only the most recently seen agents are kept."""
    states: dict[str, AgentState] = env.shared(AgentState, dict)
    states[agent] = state = states.pop(agent, None) or AgentState()
    if len(states) > _AGENTS_KEPT:
        del states[next(iter(states))]
    return state


@define
class HookReply:
    """A hook call and its answer so far. Additions count as told only once they are delivered.

    `on_delivery` are further store writes to make after delivery.
    """

    env: Env
    call: Call
    project: str | None
    state: AgentState
    stored: set[str]
    keys: set[str] = field(factory=set)
    reasons: dict[str, str] = field(factory=dict)
    on_delivery: list[Callable[[Transaction], object]] = field(factory=list)
    _texts: list[str] = field(factory=list)
    _sections: list[Section] = field(factory=list)

    @property
    def told(self) -> set[str]:
        """The keys of everything that the agent has been told, or is being sent."""
        return self.stored | self.state.claimed

    @property
    def room(self) -> int:
        """How many more notes the answer can take."""
        return MAX_NOTES - sum(len(each.notes) for each in self._sections)

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*self._texts, context_of(self._sections)]))

    def say(self, text: str, reasons: Mapping[str, str], keys: Iterable[str]) -> None:
        """Add text to the answer. `reasons` maps each quoted note's id to why it is quoted."""
        self._texts.append(text)
        self.reasons |= reasons
        self.claim(keys)

    def list_notes(self, heading: str, notes: Sequence[CuedNote], footer: str = "") -> None:
        """Add some notes, which the caller has chosen to fit in `room`."""
        self._sections.append(Section(heading, notes, footer))
        self.reasons |= {note.id: note.cue for note in notes}
        self.claim(note.id for note in notes)

    def claim(self, keys: Iterable[str]) -> None:
        """Reserve keys so that other hooks do not repeat them. They are freed if delivery fails."""
        self.keys |= set(keys) - self.told
        self.state.claimed |= self.keys

    async def reset_told(self, *, rules_due: bool) -> Outcome[object, StoreProblem]:
        """Forget what the agent has been told, because its context is now empty."""
        due = {RULES_DUE} if rules_due else set()

        def write(tx: Transaction) -> Outcome[object, StoreProblem]:
            reset_told(tx, self.call.agent)
            return tell(tx, self.call.agent, due, self.env.time.now())

        self.state.claimed.clear()
        self.stored = due
        return await self.env.store.write(write)
