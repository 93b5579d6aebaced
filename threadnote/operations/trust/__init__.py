"""How far a note can be believed, and why."""
