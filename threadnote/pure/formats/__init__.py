"""The file formats that notes come in and go out as.

Bytes become text in `text`. `json_lines` and `markdown` turn text into plain mappings with the
field names of a note, or into a `Malformed` that names the line. They handle syntax only: whether
the fields make a valid note is decided where every other write is checked.
"""
