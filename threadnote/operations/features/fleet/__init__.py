"""Many machines on one store: copying it, and the tokens of a team server."""
