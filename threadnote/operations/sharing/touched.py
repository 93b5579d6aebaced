from threadnote.operations.touched import left_with_the_team, note_revised

__all__ = ["left_with_the_team", "note_revised"]
