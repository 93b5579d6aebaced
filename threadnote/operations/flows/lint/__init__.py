"""lint: what has become false in instruction files and documents."""
