"""Handoffs, closeout reviews, feedback and compaction."""


class DailyOperations:
    """The working day"""
