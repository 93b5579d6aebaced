"""Connecting agents, and keeping a home in good order."""
