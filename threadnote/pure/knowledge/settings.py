"""The settings of knowledge upkeep. The defaults are Lemma's."""

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

HALF_LIVES = {"pattern": 180.0, "context": 120.0, "lesson": 90.0, "fact": 60.0, "warning": 30.0}


@frozen(kw_only=True)
class KnowledgeSettings:
    """The settings of decay, briefings and work sessions. Budgets are in tokens."""

    full_tokens: int = 5000
    index_tokens: int = 1000
    guide_tokens: int = 1000
    instruction_tokens: int = 1500
    continuity_tokens: int = 800
    full_notes: int = 15
    index_notes: int = 30
    guides: int = 20
    detailed_guides: int = 3
    idle_seconds: int = 120
    session_minutes: int = 30
    decay: Literal["linear", "ebbinghaus"] = "linear"
    half_life_days: Mapping[str, float] = field(factory=HALF_LIVES.copy, hash=False)
    traffic_log: bool = False
