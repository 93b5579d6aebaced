"""The `doctor` check of the seed manifest."""

from collections.abc import Sequence

from threadnote.effects.needs import UsesFiles
from threadnote.operations.features.seeding.manifests import ManifestMissing, load_manifest
from threadnote.pure.outcome import Failure
from threadnote.pure.setup.reports import Check


async def check_manifest(env: UsesFiles) -> Sequence[Check]:
    read = await load_manifest(env)
    if isinstance(read, Failure):
        missing = isinstance(read.failure(), ManifestMissing)
        return [] if missing else [Check("manifest", "failed", read.failure().message)]
    loaded = read.unwrap()
    folders = [loaded.folder_of(env, project) for project in loaded.manifest.projects]
    for folder, stat in zip(folders, await env.files.stat_many(folders), strict=True):
        if isinstance(stat, Failure):
            advice = f"Correct or remove its project in {loaded.path}."
            return [Check("manifest", "warning", f"{folder} cannot be reached.", advice)]
    return [Check("manifest", "ok", f"Every project in {loaded.path} is there ({len(folders)}).")]
