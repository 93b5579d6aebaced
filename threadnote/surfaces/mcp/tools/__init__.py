"""The tools that toolsets are made of, by subject."""
