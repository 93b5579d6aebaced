"""Live tests: which results an edit outdates, what to run first, and what the verdict is."""
