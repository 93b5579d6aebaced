"""Handoffs, closeout reviews, feedback and compaction."""
