"""Values and decisions. No I/O, trio, clock or randomness: those arrive as arguments."""
