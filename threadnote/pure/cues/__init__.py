"""Cues: the commands, paths and errors at which a note matters."""
