"""Tests that run as the code changes."""
