"""Turning the documents of a repository into notes."""
