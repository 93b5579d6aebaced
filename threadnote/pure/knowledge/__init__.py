"""Guides, work sessions and upkeep, as values and rules."""
