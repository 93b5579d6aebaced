"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.seeding import manifests, resources, seed, worksets
else:
    manifests = LazyModule(__package__, "manifests")
    resources = LazyModule(__package__, "resources")
    seed = LazyModule(__package__, "seed")
    worksets = LazyModule(__package__, "worksets")


class SeedingOperations:
    """Seeding"""

    init_manifest = listed(lambda: manifests.init_manifest)
    seed = listed(lambda: seed.seed)
    seed_skills = listed(lambda: seed.seed_skills)
    add_resource = listed(lambda: resources.add_resource)
    workset_list = listed(lambda: worksets.list_worksets, "workset list")
    workset_show = listed(lambda: worksets.show_workset, "workset show")
