"""Writing, reading and retiring notes."""
