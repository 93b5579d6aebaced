"""Sharing with a team: the repository's layout and files, and how two sides are merged."""
