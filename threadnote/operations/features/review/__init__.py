"""Notes that are proposed, and what a person decides about them."""
