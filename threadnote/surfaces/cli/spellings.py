"""Other words for commands and options, chiefly those that people bring from other tools."""

COMMANDS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("ls",): ("list",),
}

# What a group of commands is for.
GROUPS: dict[tuple[str, ...], str] = {
    ("embeddings",): "Turn recall by meaning on or off.",
}

# By operation and field, beside the field's own name.
OPTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "remember": {"all_projects": ("--global",), "source": ("--source-agent-client",)},
    "recall": {"limit": ("--node-limit", "-n")},
    "list": {"include_archived": ("--all", "-a"), "limit": ("--node-limit", "-n")},
}

# The field that --stdin fills.
STDIN: dict[str, str] = {"remember": "text"}
