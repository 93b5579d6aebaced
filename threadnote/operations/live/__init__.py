"""Tests that run as the code changes."""


class LiveOperations:
    """Live tests"""
