"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.seeding import manifests, resources, seeding, worksets


class SeedingOperations:
    """Seeding"""

    init_manifest = listed(lambda: manifests.init_manifest)
    seed = listed(lambda: seeding.seed)
    seed_skills = listed(lambda: seeding.seed_skills)
    add_resource = listed(lambda: resources.add_resource)
    workset_list = listed(lambda: worksets.list_worksets, "workset list")
    workset_show = listed(lambda: worksets.show_workset, "workset show")
