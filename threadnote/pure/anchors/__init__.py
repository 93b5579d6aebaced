"""Anchors: tying a text to the code that it is about, and telling when that has drifted."""
