"""Reading a git repository: its checkouts, trees, history and branches."""
