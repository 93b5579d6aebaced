"""Conflicts, links, confidence, guides, work sessions and upkeep, as values and rules."""
