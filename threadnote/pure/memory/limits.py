"""How large a note may be. Each limit is far above real use, and bounds memory and replies."""

MAX_TEXT_BYTES = 1024 * 1024
MAX_EXTRA_BYTES = 256 * 1024
MAX_TITLE = 1000
MAX_DESCRIPTION = 4000
MAX_NAME = 500
MAX_REF = 2000
MAX_LIST = 256
MAX_FILES = 5000
MAX_QUOTES = 20
MAX_QUOTE = 4000
MAX_CUES = 64
