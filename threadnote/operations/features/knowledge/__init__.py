"""Relations, guides, work sessions, conflicts and upkeep."""
