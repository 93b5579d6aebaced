"""This subject's operations."""


class LiveOperations:
    """Live tests"""
