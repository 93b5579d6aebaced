"""Every operation, in one table. The clients, the command line and the servers are made from it.

A type checker sees plain imports, so each client method has its operation's signature. At run time
a module is imported when one of its operations is first used, so a command loads only its own.
"""

from typing import TYPE_CHECKING, Any

from threadnote.operations.listing import LazyPackage, Subject, listed

if TYPE_CHECKING:
    import threadnote.operations.doubt.confirm
    import threadnote.operations.doubt.feedback
    import threadnote.operations.features.ai.consolidate
    import threadnote.operations.features.ai.control
    import threadnote.operations.features.ai.enrich
    import threadnote.operations.features.ai.install_model
    import threadnote.operations.features.exchange.export
    import threadnote.operations.features.exchange.import_notes
    import threadnote.operations.features.fleet.copy_store
    import threadnote.operations.features.fleet.tokens
    import threadnote.operations.features.knowledge.guides
    import threadnote.operations.features.knowledge.library
    import threadnote.operations.features.knowledge.session_log
    import threadnote.operations.features.knowledge.settings
    import threadnote.operations.features.knowledge.stats
    import threadnote.operations.features.knowledge.suggestions
    import threadnote.operations.features.links.conflicts
    import threadnote.operations.features.links.relations
    import threadnote.operations.features.live.control
    import threadnote.operations.features.live.import_reports
    import threadnote.operations.features.live.own_command
    import threadnote.operations.features.live.reports
    import threadnote.operations.features.reasoning.add
    import threadnote.operations.features.reasoning.approval
    import threadnote.operations.features.reasoning.conclusions
    import threadnote.operations.features.reasoning.reports
    import threadnote.operations.features.reasoning.sessions
    import threadnote.operations.features.reasoning.view
    import threadnote.operations.features.review.closeout
    import threadnote.operations.features.review.compact
    import threadnote.operations.features.review.reviews
    import threadnote.operations.features.seeding.manifests
    import threadnote.operations.features.seeding.resources
    import threadnote.operations.features.seeding.seed
    import threadnote.operations.features.seeding.worksets
    import threadnote.operations.features.sharing.conflicts
    import threadnote.operations.features.sharing.install_artifacts
    import threadnote.operations.features.sharing.publish
    import threadnote.operations.features.sharing.publish_artifacts
    import threadnote.operations.features.sharing.sync
    import threadnote.operations.features.sharing.teams
    import threadnote.operations.features.viking.connect
    import threadnote.operations.features.viking.servers
    import threadnote.operations.features.viking.transfer
    import threadnote.operations.features.workflow.control
    import threadnote.operations.features.workflow.launch
    import threadnote.operations.features.workflow.reports
    import threadnote.operations.flows.brief
    import threadnote.operations.flows.browse
    import threadnote.operations.flows.check
    import threadnote.operations.flows.cued
    import threadnote.operations.flows.doubts
    import threadnote.operations.flows.evaluate
    import threadnote.operations.flows.forget
    import threadnote.operations.flows.handoff
    import threadnote.operations.flows.hooks.control
    import threadnote.operations.flows.lint.agents_md
    import threadnote.operations.flows.lint.lint
    import threadnote.operations.flows.merge
    import threadnote.operations.flows.read
    import threadnote.operations.flows.recall
    import threadnote.operations.flows.remember
    import threadnote.operations.flows.review_decisions
    import threadnote.operations.flows.setup.about
    import threadnote.operations.flows.setup.backup
    import threadnote.operations.flows.setup.doctor
    import threadnote.operations.flows.setup.init
    import threadnote.operations.flows.setup.install
    import threadnote.operations.flows.setup.migrate
    import threadnote.operations.flows.setup.pack_export
    import threadnote.operations.flows.setup.pack_import
    import threadnote.operations.flows.setup.repair
    import threadnote.operations.flows.setup.uninstall
    import threadnote.operations.flows.status
    import threadnote.operations.flows.study
    import threadnote.operations.flows.verify
    import threadnote.operations.flows.work_sessions
    import threadnote.operations.notes.lifecycle
    import threadnote.operations.notes.projects
    import threadnote.operations.search.embeddings
    import threadnote.operations.search.folders

    doubt = threadnote.operations.doubt
    features = threadnote.operations.features
    flows = threadnote.operations.flows
    notes = threadnote.operations.notes
    search = threadnote.operations.search
else:
    doubt = LazyPackage(f"{__package__}.doubt")
    features = LazyPackage(f"{__package__}.features")
    flows = LazyPackage(f"{__package__}.flows")
    notes = LazyPackage(f"{__package__}.notes")
    search = LazyPackage(f"{__package__}.search")

MEMORY = Subject("memory", "Notes")
SEARCH = Subject("search", "Search")
EXCHANGE = Subject("exchange", "Import and export")
TRUST = Subject("trust", "Keeping notes true")
VERIFY = Subject("verify", "Keeping notes true")
LINT = Subject("lint", "Instruction files")
HANDOFF = Subject("handoff", "Handoffs")
REVIEW = Subject("review", "Review")
BRIEFING = Subject("briefing", "Briefings")
HOOKS = Subject("hooks", "Hooks")
LINKS = Subject("links", "Links and conflicts")
SHARING = Subject("sharing", "Teams")
SEEDING = Subject("seeding", "Seeding")
SETUP = Subject("setup", "Set-up and care")
KNOWLEDGE = Subject("knowledge", "Knowledge")
REASONING = Subject("reasoning", "Reasoning")
WORKFLOW = Subject("workflow", "Workflows")
LIVE = Subject("live", "Live tests")
FLEET = Subject("fleet", "Many machines")
AI = Subject("ai", "Optional AI")
VIKING = Subject("viking", "Optional servers")


class Catalog:
    """The operations, in the order that help shows them. Each client inherits them as methods."""

    remember = listed(MEMORY, lambda: flows.remember.remember)
    archive = listed(MEMORY, lambda: notes.lifecycle.archive)
    restore = listed(MEMORY, lambda: notes.lifecycle.restore)
    forget = listed(MEMORY, lambda: flows.forget.forget)
    projects = listed(MEMORY, lambda: notes.projects.list_projects)

    recall = listed(SEARCH, lambda: flows.recall.recall)
    eval = listed(SEARCH, lambda: flows.evaluate.evaluate)
    embeddings_install = listed(SEARCH, lambda: search.embeddings.install, "embeddings install")
    embeddings_status = listed(SEARCH, lambda: search.embeddings.status, "embeddings status")
    embeddings_remove = listed(SEARCH, lambda: search.embeddings.remove, "embeddings remove")
    read = listed(SEARCH, lambda: flows.read.read)
    list = listed(SEARCH, lambda: flows.read.list_notes)
    history = listed(SEARCH, lambda: flows.read.history)
    grep = listed(SEARCH, lambda: search.folders.grep)
    glob = listed(SEARCH, lambda: search.folders.glob)
    forget_folder = listed(SEARCH, lambda: flows.forget.forget_folder)

    import_ = listed(EXCHANGE, lambda: features.exchange.import_notes.import_notes)
    export = listed(EXCHANGE, lambda: features.exchange.export.export_notes)

    check = listed(TRUST, lambda: flows.check.check)
    confirm = listed(TRUST, lambda: doubt.confirm.confirm)
    doubts = listed(TRUST, lambda: flows.doubts.doubts, "-")
    feedback_on = listed(TRUST, lambda: doubt.feedback.feedback_on, "-")
    feedback = listed(TRUST, lambda: doubt.feedback.feedback)

    verify = listed(VERIFY, lambda: flows.verify.verify)

    lint = listed(LINT, lambda: flows.lint.lint.lint)
    export_agents_md = listed(LINT, lambda: flows.lint.agents_md.export_agents_md, "-")

    handoff = listed(HANDOFF, lambda: flows.handoff.handoff)

    closeout = listed(REVIEW, lambda: features.review.closeout.closeout)
    reviews = listed(REVIEW, lambda: features.review.reviews.reviews, "review list")
    review = listed(REVIEW, lambda: features.review.reviews.review, "review show")
    approve_candidate = listed(
        REVIEW, lambda: flows.review_decisions.approve_candidate, "review approve"
    )
    defer_candidate = listed(REVIEW, lambda: flows.review_decisions.defer_candidate, "review defer")
    reject_candidate = listed(
        REVIEW, lambda: flows.review_decisions.reject_candidate, "review reject"
    )
    reopen_candidate = listed(
        REVIEW, lambda: flows.review_decisions.reopen_candidate, "review reopen"
    )
    refresh_review = listed(
        REVIEW, lambda: features.review.reviews.refresh_review, "review refresh"
    )
    review_audit = listed(REVIEW, lambda: features.review.reviews.review_audit, "review audit")
    compact = listed(REVIEW, lambda: features.review.compact.compact)

    knowledge_briefing = listed(
        BRIEFING, lambda: flows.brief.knowledge_briefing, "knowledge briefing"
    )
    brief = listed(BRIEFING, lambda: flows.brief.brief)
    status = listed(BRIEFING, lambda: flows.status.status)

    cued = listed(HOOKS, lambda: flows.cued.cued)
    hooks_log = listed(HOOKS, lambda: flows.hooks.control.hooks_log, "hooks log")
    hooks_off = listed(HOOKS, lambda: flows.hooks.control.hooks_off, "hooks off")
    hooks_on = listed(HOOKS, lambda: flows.hooks.control.hooks_on, "hooks on")

    conflicts = listed(LINKS, lambda: features.links.conflicts.conflicts, "conflicts list")
    scan_conflicts = listed(
        LINKS, lambda: features.links.conflicts.scan_conflicts, "conflicts scan"
    )
    settle_conflict = listed(
        LINKS, lambda: features.links.conflicts.settle_conflict, "conflicts settle"
    )
    dismiss_conflict = listed(
        LINKS, lambda: features.links.conflicts.dismiss_conflict, "conflicts dismiss"
    )
    relate = listed(LINKS, lambda: features.links.relations.relate)
    unrelate = listed(LINKS, lambda: features.links.relations.unrelate)
    relations = listed(LINKS, lambda: features.links.relations.relations)

    share_init = listed(SHARING, lambda: features.sharing.teams.init, "share init")
    share_publish = listed(SHARING, lambda: features.sharing.publish.publish, "share publish")
    share_sync = listed(SHARING, lambda: features.sharing.sync.sync, "share sync")
    share_status = listed(SHARING, lambda: features.sharing.teams.status, "share status")
    share_list = listed(SHARING, lambda: features.sharing.teams.list_teams, "share list")
    share_unpublish = listed(SHARING, lambda: features.sharing.publish.unpublish, "share unpublish")
    share_conflicts = listed(
        SHARING, lambda: features.sharing.conflicts.conflicts, "share conflicts"
    )
    share_conflict_show = listed(
        SHARING, lambda: features.sharing.conflicts.show, "share conflict show"
    )
    share_conflict_resolve = listed(
        SHARING, lambda: features.sharing.conflicts.resolve, "share conflict resolve"
    )
    share_publish_artifact = listed(
        SHARING,
        lambda: features.sharing.publish_artifacts.publish_artifact,
        "share publish-artifact",
    )
    share_publish_bundle = listed(
        SHARING, lambda: features.sharing.publish_artifacts.publish_bundle, "share publish-bundle"
    )
    share_artifacts = listed(
        SHARING, lambda: features.sharing.install_artifacts.list_artifacts, "share artifacts"
    )
    share_install_artifacts = listed(
        SHARING,
        lambda: features.sharing.install_artifacts.install_artifacts,
        "share install-artifacts",
    )
    share_rename = listed(SHARING, lambda: features.sharing.teams.rename, "share rename")
    share_set_url = listed(SHARING, lambda: features.sharing.teams.set_url, "share set-url")
    share_remove = listed(SHARING, lambda: features.sharing.teams.remove, "share remove")

    init_manifest = listed(SEEDING, lambda: features.seeding.manifests.init_manifest)
    seed = listed(SEEDING, lambda: features.seeding.seed.seed)
    seed_skills = listed(SEEDING, lambda: features.seeding.seed.seed_skills)
    add_resource = listed(SEEDING, lambda: features.seeding.resources.add_resource)
    workset_list = listed(SEEDING, lambda: features.seeding.worksets.list_worksets, "workset list")
    workset_show = listed(SEEDING, lambda: features.seeding.worksets.show_workset, "workset show")

    init = listed(SETUP, lambda: flows.setup.init.init)
    install = listed(SETUP, lambda: flows.setup.install.install)
    mcp_install = listed(SETUP, lambda: flows.setup.install.mcp_install)
    install_hooks = listed(SETUP, lambda: flows.setup.install.install_hooks)
    uninstall = listed(SETUP, lambda: flows.setup.uninstall.uninstall)
    doctor = listed(SETUP, lambda: flows.setup.doctor.doctor)
    repair = listed(SETUP, lambda: flows.setup.repair.repair)
    backup = listed(SETUP, lambda: flows.setup.backup.backup)
    export_pack = listed(SETUP, lambda: flows.setup.pack_export.export_pack)
    import_pack = listed(SETUP, lambda: flows.setup.pack_import.import_pack)
    migrate = listed(SETUP, lambda: flows.setup.migrate.migrate)
    version = listed(SETUP, lambda: flows.setup.about.version)

    merge = listed(KNOWLEDGE, lambda: flows.merge.merge)
    rate = listed(KNOWLEDGE, lambda: flows.study.rate)
    study = listed(KNOWLEDGE, lambda: flows.study.study)
    browse = listed(KNOWLEDGE, lambda: flows.browse.browse)
    semantic_search = listed(KNOWLEDGE, lambda: flows.browse.semantic_search)
    list_guides = listed(KNOWLEDGE, lambda: features.knowledge.guides.list_guides, "guide list")
    read_guide = listed(KNOWLEDGE, lambda: features.knowledge.guides.read_guide, "guide show")
    create_guide = listed(KNOWLEDGE, lambda: features.knowledge.guides.create_guide, "guide create")
    practise_guide = listed(
        KNOWLEDGE, lambda: features.knowledge.guides.practise_guide, "guide practise"
    )
    distil_guide = listed(KNOWLEDGE, lambda: features.knowledge.guides.distil_guide, "guide distil")
    update_guide = listed(KNOWLEDGE, lambda: features.knowledge.guides.update_guide, "guide update")
    merge_guides = listed(KNOWLEDGE, lambda: features.knowledge.guides.merge_guides, "guide merge")
    forget_guide = listed(KNOWLEDGE, lambda: features.knowledge.guides.forget_guide, "guide forget")
    start_session = listed(KNOWLEDGE, lambda: flows.work_sessions.start_session, "session start")
    record_attempt = listed(
        KNOWLEDGE, lambda: flows.work_sessions.record_attempt, "session attempt"
    )
    end_session = listed(KNOWLEDGE, lambda: flows.work_sessions.end_session, "session end")
    list_sessions = listed(
        KNOWLEDGE, lambda: features.knowledge.session_log.list_sessions, "session list"
    )
    read_session = listed(
        KNOWLEDGE, lambda: features.knowledge.session_log.read_session, "session show"
    )
    track_call = listed(
        KNOWLEDGE, lambda: features.knowledge.session_log.track_call, "session track"
    )
    suggestions = listed(
        KNOWLEDGE, lambda: features.knowledge.suggestions.suggestions, "suggestions list"
    )
    answer_suggestion = listed(
        KNOWLEDGE, lambda: features.knowledge.suggestions.answer_suggestion, "suggestions answer"
    )
    library = listed(KNOWLEDGE, lambda: features.knowledge.library.library)
    audit = listed(KNOWLEDGE, lambda: features.knowledge.library.audit)
    stats = listed(KNOWLEDGE, lambda: features.knowledge.stats.stats)
    analytics = listed(KNOWLEDGE, lambda: features.knowledge.stats.analytics)
    knowledge_settings = listed(
        KNOWLEDGE, lambda: features.knowledge.settings.configure, "knowledge settings"
    )
    knowledge_traffic = listed(
        KNOWLEDGE, lambda: features.knowledge.settings.traffic, "knowledge traffic"
    )

    reason_list = listed(REASONING, lambda: features.reasoning.reports.list_graphs, "reason list")
    reason_show = listed(REASONING, lambda: features.reasoning.reports.show_graph, "reason show")
    reason_view = listed(REASONING, lambda: features.reasoning.view.view_graph, "reason view")
    reason_export = listed(
        REASONING, lambda: features.reasoning.reports.export_graph, "reason export"
    )
    reason_approve = listed(
        REASONING, lambda: features.reasoning.approval.approve, "reason approve"
    )
    reason_reject = listed(REASONING, lambda: features.reasoning.approval.reject, "reason reject")
    reason_approval = listed(
        REASONING, lambda: features.reasoning.approval.check_approval, "reason approval"
    )
    reason_save = listed(
        REASONING, lambda: features.reasoning.conclusions.save_conclusion, "reason save"
    )
    reason_new = listed(REASONING, lambda: features.reasoning.sessions.new_graph, "reason new")
    reason_add = listed(REASONING, lambda: features.reasoning.add.add_atom, "reason add")
    reason_decompose = listed(
        REASONING, lambda: features.reasoning.sessions.decompose, "reason decompose"
    )
    reason_complete = listed(
        REASONING, lambda: features.reasoning.sessions.complete, "reason complete"
    )
    reason_limit = listed(
        REASONING, lambda: features.reasoning.sessions.limit_depth, "reason limit"
    )
    reason_reset = listed(
        REASONING, lambda: features.reasoning.sessions.reset_graph, "reason reset"
    )
    reason_delete = listed(
        REASONING, lambda: features.reasoning.sessions.delete_graph, "reason delete"
    )

    workflow_run = listed(
        WORKFLOW,
        lambda: features.workflow.launch.run_graph.given(operations=LISTED),
        "workflow run",
    )
    workflow_resume = listed(
        WORKFLOW,
        lambda: features.workflow.launch.resume_run.given(operations=LISTED),
        "workflow resume",
    )
    workflow_list = listed(WORKFLOW, lambda: features.workflow.reports.list_runs, "workflow list")
    workflow_show = listed(WORKFLOW, lambda: features.workflow.reports.show_run, "workflow show")
    workflow_answer = listed(
        WORKFLOW, lambda: features.workflow.control.answer_run, "workflow answer"
    )
    workflow_cancel = listed(
        WORKFLOW, lambda: features.workflow.control.cancel_run, "workflow cancel"
    )
    workflow_fork = listed(WORKFLOW, lambda: features.workflow.control.fork_run, "workflow fork")
    workflow_prune = listed(
        WORKFLOW, lambda: features.workflow.control.prune_runs, "workflow prune"
    )
    workflow_diagram = listed(
        WORKFLOW, lambda: features.workflow.launch.diagram, "workflow diagram"
    )
    workflow_graph = listed(
        WORKFLOW, lambda: features.workflow.reports.show_graph, "workflow graph"
    )
    workflow_worker = listed(
        WORKFLOW,
        lambda: features.workflow.launch.run_worker.given(operations=LISTED),
        "workflow worker",
    )

    enable_live_testing = listed(LIVE, lambda: features.live.control.enable_live_testing, "-")
    disable_live_testing = listed(LIVE, lambda: features.live.control.disable_live_testing, "-")
    run_tests = listed(LIVE, lambda: features.live.control.run_tests, "-")
    live_test_status = listed(LIVE, lambda: features.live.reports.live_test_status, "live status")
    list_tests = listed(LIVE, lambda: features.live.reports.list_tests, "live list")
    explain_test_failure = listed(
        LIVE, lambda: features.live.reports.explain_test_failure, "live explain"
    )
    test_trace = listed(LIVE, lambda: features.live.reports.test_trace, "live trace")
    live_import = listed(LIVE, lambda: features.live.import_reports.import_reports, "live import")
    live_allow = listed(LIVE, lambda: features.live.own_command.allow_command, "live allow")
    set_run_policy = listed(LIVE, lambda: features.live.control.set_run_policy, "live policy")

    copy_store = listed(FLEET, lambda: features.fleet.copy_store.copy_store)
    token_create = listed(FLEET, lambda: features.fleet.tokens.create_token, "token create")
    token_list = listed(FLEET, lambda: features.fleet.tokens.list_tokens, "token list")
    token_revoke = listed(FLEET, lambda: features.fleet.tokens.revoke_token, "token revoke")

    local_ai_install = listed(AI, lambda: features.ai.install_model.install, "local-ai install")
    local_ai_status = listed(AI, lambda: features.ai.control.status, "local-ai status")
    local_ai_start = listed(AI, lambda: features.ai.control.start, "local-ai start")
    local_ai_stop = listed(AI, lambda: features.ai.control.stop, "local-ai stop")
    local_ai_enable = listed(AI, lambda: features.ai.control.enable, "local-ai enable")
    local_ai_disable = listed(AI, lambda: features.ai.control.disable, "local-ai disable")
    local_ai_switch = listed(AI, lambda: features.ai.install_model.switch, "-")
    local_ai_uninstall = listed(
        AI, lambda: features.ai.install_model.uninstall, "local-ai uninstall"
    )
    enrich_memories = listed(AI, lambda: features.ai.enrich.enrich_memories)
    consolidate = listed(AI, lambda: features.ai.consolidate.consolidate)

    viking_connect = listed(VIKING, lambda: features.viking.connect.connect, "viking connect")
    viking_status = listed(VIKING, lambda: features.viking.connect.status, "viking status")
    viking_push = listed(VIKING, lambda: features.viking.transfer.push, "viking push")
    viking_pull = listed(VIKING, lambda: features.viking.transfer.pull, "viking pull")
    viking_remove = listed(VIKING, lambda: features.viking.transfer.remove, "viking remove")
    viking_disconnect = listed(
        VIKING, lambda: features.viking.connect.disconnect, "viking disconnect"
    )
    start = listed(VIKING, lambda: features.viking.servers.start)
    stop = listed(VIKING, lambda: features.viking.servers.stop)


LISTED: dict[str, listed[..., Any, Any]] = {
    entry.name: entry for entry in vars(Catalog).values() if isinstance(entry, listed)
}
