"""The flows behind agent hooks, which give an agent notes without being asked."""
