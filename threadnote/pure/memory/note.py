"""A note, and the closed sets of words that describe one."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from threadnote.pure.code.citation import Citation
from threadnote.pure.memory.quote import Quote

Kind: TypeAlias = Literal["durable", "handoff", "incident", "preference", "smoke"]
Status: TypeAlias = Literal["active", "archived", "superseded", "expired"]
NoteType: TypeAlias = Literal["fact", "pattern", "lesson", "warning", "context"]
Authority: TypeAlias = Literal[
    "canonical_repo", "user_approved", "reviewed_shared", "agent_generated", "external"
]
Trust: TypeAlias = Literal["approved", "inferred", "untrusted"]
EvidenceState: TypeAlias = Literal["none", "fresh", "stale", "missing", "verified", "refuted"]
Verdict: TypeAlias = Literal["holds", "unchecked", "false", "untied"]


@frozen(kw_only=True)
class Note:
    """One thing that an agent or a person wanted remembered, as of one version.

    `id` never changes. `uri` is derived from the kind, status, project and topic, and every earlier
    URI or foreign id stays in `aliases`. A note with a `fixed_uri`, such as a seeded or shared one,
    uses that URI instead. A `project` of None means global. `when` holds its writer's cues for when
    it matters, such as `$ git push`. `extra` keeps the unknown fields of an imported file, so that
    export can write them back.

    Notes are stored as JSON without their default values, so a new field with a default needs no
    migration, and an existing default must never change.
    """

    id: str
    uri: str
    text: str
    title: str
    created_at: datetime
    updated_at: datetime
    version: int = 1
    project: str | None = None
    topic: str | None = None
    kind: Kind = "durable"
    status: Status = "active"
    type: NoteType = "fact"
    description: str | None = None
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    external_id: str | None = None
    session: str | None = None
    source: str | None = None
    authority: Authority = "agent_generated"
    trust: Trust = "inferred"
    references: tuple[str, ...] = ()
    cites: tuple[Citation, ...] = ()
    quotes: tuple[Quote, ...] = ()
    files: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    fixed_uri: str | None = None
    aliases: tuple[str, ...] = ()
    extra: Mapping[str, Any] = field(factory=dict, hash=False)
