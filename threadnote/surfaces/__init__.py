"""Translation only: from a terminal or a protocol to operations, and back."""
