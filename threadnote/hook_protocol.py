"""The protocol between a hook and the resident process.

This module imports nothing, because every hook imports it.
"""

# A folder of the home, and the files in it.
FOLDER, SOCKET, LOCK, VARIABLES = "hooks", "socket", "lock", "variables"
MAX_EVENT_BYTES = 8 << 20
# The first byte of an answer. After ANSWERED comes a token, NUL and what to print; or else an empty
# token, NUL and an error message, if any.
ANSWERED, OUTDATED = b"+", b"-"
# After printing an answer, a hook sends this and the answer's token, so that the resident records
# its notes as delivered.
RECEIPT = b"receipt\0"
