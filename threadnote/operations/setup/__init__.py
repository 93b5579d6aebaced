"""Connecting agents, and keeping a home in good order."""


class SetupOperations:
    """Set-up and care"""
