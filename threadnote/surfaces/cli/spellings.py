"""Other words for commands and options, chiefly those that people bring from other tools."""

COMMANDS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("-lib",): ("library",),
    ("ls",): ("list",),
    ("search",): ("recall",),
    ("show",): ("read",),
    ("guide", "practice"): ("guide", "practise"),
    ("guide", "distill"): ("guide", "distil"),
}

# Commands for people who know another tool: that tool's name, and our equivalent command.
BORROWED: dict[tuple[str, ...], tuple[str, str]] = {
    ("study",): ("Lemma", "show"),
    ("browse",): ("Lemma", "list"),
    ("rate",): ("Lemma", "feedback"),
    ("semantic-search",): ("Lemma", "search"),
    ("knowledge",): ("Lemma", "brief"),
    ("audit",): ("Lemma", "doctor"),
    ("stats",): ("Lemma", "status"),
    ("mcp-install",): ("Threadnote 4", "install"),
    ("install-hooks",): ("Threadnote 4", "install --with-hooks"),
}

# What a group of commands is for.
GROUPS: dict[tuple[str, ...], str] = {
    ("review",): "Approve or reject what closeouts have proposed.",
    ("hooks",): "See what the hooks told an agent, or switch them off in a project.",
    ("embeddings",): "Turn recall by meaning on or off.",
    ("live",): "Read the results of live tests, and set when they run.",
    ("reason",): "Look into, approve and save reasoning graphs.",
    ("workflow",): "Run workflow graphs, and look into their runs.",
    ("share",): "Share notes and skills with a team, through git.",
    ("share", "conflict"): "Look at or resolve one conflict.",
    ("local-ai",): "Install and run a language model on this machine.",
    ("local-ai", "model"): "Choose among the installed models.",
    ("viking",): "Connect to an OpenViking server.",
    ("conflicts",): "Find and settle notes that contradict each other.",
    ("guide",): "Keep know-how as guides, with their success rates.",
    ("session",): "Record a piece of work, so that its dead ends come back.",
    ("suggestions",): "See and answer suggestions for upkeep.",
    ("knowledge",): "The briefing, settings and traffic log of the lemma toolset.",
    ("token",): "Say who may use the team server, and for which projects.",
    ("workset",): "Named sets of projects, to search together.",
}

_PUBLISHING: dict[str, tuple[str, ...]] = {"preview": ("--dry-run",), "message": ("-m",)}

# Extra option names, by operation and field, accepted as well as the field's own name.
OPTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "remember": {"all_projects": ("--global",), "source": ("--source-agent-client",)},
    "read": {"ref": ("--uri",)},
    "archive": {"ref": ("--uri",)},
    "forget": {"ref": ("--uri",)},
    "feedback": {"ref": ("--uri",)},
    "grep": {"limit": ("--node-limit", "-n"), "ignore_case": ("-i",), "fixed": ("-F",)},
    "glob": {"limit": ("--node-limit", "-n")},
    "token_create": {"projects": ("--project",)},
    "copy_store": {"source": ("--from",), "target": ("--to",)},
    "share_init": {"team": ("--name",)},
    "share_publish": _PUBLISHING,
    "share_publish_artifact": _PUBLISHING,
    "share_publish_bundle": _PUBLISHING,
    "recall": {"limit": ("--node-limit", "-n")},
    "list": {"include_archived": ("--all", "-a"), "limit": ("--node-limit", "-n")},
}

# Operations that, at a terminal, show their plan and ask whether to apply it.
ASKS = {"init"}

# Operations that make one write to the store and change nothing else, and so have --dry-run.
DRY_RUN = {
    "remember",
    "archive",
    "restore",
    "forget",
    "forget_folder",
    "handoff",
    "feedback",
    "closeout",
    "approve_candidate",
    "defer_candidate",
    "reject_candidate",
}

# Operations with --simple, and the list in their result whose URIs it prints.
SIMPLE: dict[str, str] = {"list": "memories", "recall": "results"}

# Flags that ask for what a command does anyway.
IMPLIED: dict[str, tuple[str, ...]] = {"list": ("--recursive", "-r")}

# The field that --stdin fills.
STDIN: dict[str, str] = {"remember": "text"}
