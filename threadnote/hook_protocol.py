"""What a hook and the resident process agree on. A hook imports it, so it imports nothing."""

# A folder of the home, and the files in it.
FOLDER, SOCKET, LOCK, VARIABLES = "hooks", "socket", "lock", "variables"
MAX_EVENT_BYTES = 8 << 20
# The first byte of an answer.
ANSWERED, OUTDATED = b"+", b"-"
