"""Search: how text becomes terms, how notes are ranked, and how sure the ranking is."""
