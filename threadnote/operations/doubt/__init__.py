"""How far a note can be believed, judged by its code, its tests and what people said of it."""
