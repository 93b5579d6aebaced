"""Building, checking, approving and remembering reasoning graphs."""
