"""Tools that share notes and skills with a team."""

from typing import Any

from attrs import evolve, frozen

from threadnote.operations.features.sharing.conflicts import conflicts, resolve, show
from threadnote.operations.features.sharing.install_artifacts import (
    Installed,
    install_artifacts,
    list_artifacts,
)
from threadnote.operations.features.sharing.publish import Published, publish
from threadnote.operations.features.sharing.publish_artifacts import (
    publish_artifact,
    publish_bundle,
)
from threadnote.operations.features.sharing.sync import sync
from threadnote.pure.encoding import encode, to_json
from threadnote.pure.memory.draft import Name
from threadnote.pure.outcome import Outcome, Problem, mapped
from threadnote.pure.sharing.artifacts import Agent, ArtifactKind
from threadnote.surfaces.mcp.tool import (
    Argument,
    Connection,
    Reply,
    Tool,
    forwarding,
    outputs_of,
    same,
)
from threadnote.surfaces.mcp.tools.notes import PAGE
from threadnote.surfaces.presenters import text_for_agent

_MOST_ITEMS = 50
_SHORTEST = 200


def bounded(result: object) -> Reply:
    """Reply with a result as JSON, cutting its texts and lists as needed to fit a page."""
    whole, length = encode(result), PAGE
    while len(text := to_json(data := _cut(whole, length))) > PAGE and length > _SHORTEST:
        length //= 2
    hint = "" if data == whole else "\nSome of this was cut. The command line shows all of it."
    return Reply(text + hint, data)


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, str) and len(value) > length:
        return f"{value[:length]}[cut: {len(value) - length} more characters]"
    if isinstance(value, list):
        return [_cut(each, length) for each in value[: min(_MOST_ITEMS, length // 30)]]
    return {k: _cut(v, length) for k, v in value.items()} if isinstance(value, dict) else value


def _published(result: Published) -> Reply:
    data = bounded(result).data
    return Reply(text_for_agent("sharing", evolve(result, file=data["file"])), data)


_SENDING: dict[str, str | Argument] = {
    **same("team", "message", "preview", "push"),
    "redact": Argument("redact", "Replace home paths"),
}
_FILTERS = same("agent", "kind", "name", "team")
_FILES = {"path": "path", **_SENDING, "force": "force", "allowBinary": "allow_binary"}
_CONSENT = " Only when the user asks; preview first."

SHARE_PUBLISH = forwarding(
    "share_publish",
    publish,
    "Move a durable note to the team's git repository and push it." + _CONSENT,
    {"uri": "uri", **_SENDING},
    reply=_published,
    outputs={"uri": "string", "status": "string"},
)


@frozen(kw_only=True)
class _Install:
    name: Name
    agent: Agent | None = None
    kind: ArtifactKind | None = None
    team: Name | None = None
    force: bool = False
    dryRun: bool = False


async def _install(connection: Connection, sent: _Install) -> Outcome[Reply, Problem]:
    done = await install_artifacts(
        connection.env,
        sent.name,
        agent=sent.agent,
        kind=sent.kind,
        team=sent.team,
        force=sent.force,
        apply=not sent.dryRun,
    )
    return mapped(done, bounded)


# The tools that the full toolset adds to the core's `share_publish`.
SHARE_TOOLS = (
    forwarding(
        "share_sync",
        sync,
        "Take in teammates' changes, and push this user's edits of shared notes.",
        {"team": "team", "message": "message", "push": "push", "redact": "redact"},
        reply=bounded,
    ),
    forwarding(
        "share_conflicts",
        conflicts,
        "List the shared notes that both this user and a teammate changed.",
        {"team": "team"},
        reply=bounded,
    ),
    forwarding(
        "share_conflict_show",
        show,
        "Show both sides of a conflict.",
        {"id": "id", "team": "team"},
        reply=bounded,
    ),
    forwarding(
        "share_conflict_resolve",
        resolve,
        "Settle a conflict with one side or a merged text. Ask the user which.",
        {
            **same("id", "take"),
            "mergedContent": "merged_content",
            **same("team", "message", "push"),
            "dryRun": "dry_run",
        },
        reply=bounded,
    ),
    forwarding(
        "share_skill",
        publish_artifact,
        "Share a skill's folder, or a Claude command, with the team." + _CONSENT,
        {**_FILES, **_FILTERS},
        reply=bounded,
    ),
    forwarding(
        "share_bundle",
        publish_bundle,
        "Share the skills and files that a threadnote-bundle.json lists." + _CONSENT,
        _FILES,
        reply=bounded,
    ),
    forwarding(
        "list_shared_skills",
        list_artifacts,
        "List the team's skills, commands and packs, and whether they are installed.",
        _FILTERS,
        reply=bounded,
    ),
    Tool(
        name="install_shared_skill",
        description="Install one of the team's skills, commands or packs. Use dryRun first.",
        arguments=_Install,
        handle=_install,
        outputs=outputs_of(Installed),
    ),
)
