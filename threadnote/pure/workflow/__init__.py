"""Workflows as values: state, graphs, steps and the rules by which a run changes hands."""
