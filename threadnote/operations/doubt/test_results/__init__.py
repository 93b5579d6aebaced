"""Stored test results, and what they say of a cited test. Nothing here runs a test."""
