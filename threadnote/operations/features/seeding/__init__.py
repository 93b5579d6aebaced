"""Notes made from the documents that repositories and agents already have."""
