"""Tools that add documents and check the store's health."""

from threadnote.operations.features.seeding.resources import add_resource
from threadnote.operations.features.seeding.seed import Seeded
from threadnote.operations.flows.setup.doctor import Diagnosis, doctor
from threadnote.pure.encoding import encode
from threadnote.surfaces.mcp.tool import Argument, Reply, forwarding, same


def _added(result: Seeded) -> Reply:
    lines = []
    for each in result.folders:
        counts = f"{each.added} notes added, {each.updated} updated, {each.dropped} dropped."
        lines.append(f"{each.uri}: {each.error or counts}")
        lines += [f"Skipped {skipped.file}: {skipped.reason}" for skipped in each.skipped]
    return Reply("\n".join(lines), {"ok": result.ok, "folders": encode(result.folders)})


ADD_RESOURCE = forwarding(
    "add_resource",
    add_resource,
    "Make notes of a local file or folder, one a section. Adding it again updates them.",
    {
        "path": "path",
        "to": Argument("to", "A URI under threadnote://resources/"),
        **same("description", "project"),
    },
    reply=_added,
    outputs={"ok": "boolean", "folders": "array"},
    # It is done when it replies, and nothing is watched.
    ignored={"wait": bool, "watchInterval": int},
)


def _diagnosed(result: Diagnosis) -> Reply:
    lines = [f"threadnote {result.version} is {'healthy' if result.healthy else 'not healthy'}."]
    for each in result.checks:
        lines.append(f"{each.name}: {each.state}. {each.detail} {each.advice or ''}".rstrip())
    return Reply("\n".join(lines), encode(result))


HEALTH = forwarding("health", doctor, "Check the store and the set-up.", {}, reply=_diagnosed)
