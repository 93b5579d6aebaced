"""Running pytest in a project's own interpreter, and noticing changes to the project's files."""
