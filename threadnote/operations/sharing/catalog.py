"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.sharing import (
        conflicts,
        install_artifacts,
        publish,
        publish_artifacts,
        sync,
        teams,
    )
else:
    conflicts = LazyModule(__package__, "conflicts")
    install_artifacts = LazyModule(__package__, "install_artifacts")
    publish = LazyModule(__package__, "publish")
    publish_artifacts = LazyModule(__package__, "publish_artifacts")
    sync = LazyModule(__package__, "sync")
    teams = LazyModule(__package__, "teams")


class SharingOperations:
    """Teams"""

    share_init = listed(lambda: teams.init, "share init")
    share_publish = listed(lambda: publish.publish, "share publish")
    share_sync = listed(lambda: sync.sync, "share sync")
    share_status = listed(lambda: teams.status, "share status")
    share_list = listed(lambda: teams.list_teams, "share list")
    share_unpublish = listed(lambda: publish.unpublish, "share unpublish")
    share_conflicts = listed(lambda: conflicts.conflicts, "share conflicts")
    share_conflict_show = listed(lambda: conflicts.show, "share conflict show")
    share_conflict_resolve = listed(lambda: conflicts.resolve, "share conflict resolve")
    share_publish_artifact = listed(
        lambda: publish_artifacts.publish_artifact, "share publish-artifact"
    )
    share_publish_bundle = listed(lambda: publish_artifacts.publish_bundle, "share publish-bundle")
    share_artifacts = listed(lambda: install_artifacts.list_artifacts, "share artifacts")
    share_install_artifacts = listed(
        lambda: install_artifacts.install_artifacts, "share install-artifacts"
    )
    share_rename = listed(lambda: teams.rename, "share rename")
    share_set_url = listed(lambda: teams.set_url, "share set-url")
    share_remove = listed(lambda: teams.remove, "share remove")
