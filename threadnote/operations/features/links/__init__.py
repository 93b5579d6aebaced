"""Links and conflicts between notes."""
