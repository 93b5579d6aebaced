"""What a hook and the resident process agree on. A hook imports it, so it imports nothing."""

# A folder of the home, and the files in it.
FOLDER, SOCKET, LOCK, VARIABLES = "hooks", "socket", "lock", "variables"
MAX_EVENT_BYTES = 8 << 20
# The first byte of an answer. After ANSWERED comes a token, NUL and what to print; or else no
# token, NUL and any trouble.
ANSWERED, OUTDATED = b"+", b"-"
# A hook that has printed an answer sends this and its token, so that its notes count as told.
RECEIPT = b"receipt\0"
