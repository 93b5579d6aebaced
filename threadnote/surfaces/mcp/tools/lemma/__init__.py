"""The tools of the lemma toolset: our operations under Lemma's names and reply fields."""
