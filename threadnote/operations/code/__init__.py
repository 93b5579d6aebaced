"""Notes that cite code, and whether that code still says what it said."""
