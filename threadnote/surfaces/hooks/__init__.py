"""Answering agents' hooks, in a resident process or else in the hook's own process."""
