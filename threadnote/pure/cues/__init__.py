"""Cues: the commands, paths and errors that make a note relevant."""
