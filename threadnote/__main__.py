"""The executables. `python -m threadnote` is the `threadnote` command."""

import gc
import sys
from contextlib import suppress

# Nearly every object allocated at start-up stays alive, so collecting garbage at the default
# threshold of 700 frees nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"--help", "-h"} & set(sys.argv):
        from threadnote import hook

        return hook.main(sys.argv[2:])
    _launch(sys.argv[1:])


def mcp_server() -> None:
    _launch(["mcp-server", *sys.argv[1:]])


def _launch(arguments: list[str]) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from threadnote.surfaces.cli.root import root

    for stream in (sys.stdout, sys.stderr):
        # Escape a character that the stream's encoding lacks, instead of failing the output.
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        root.main(arguments, prog_name="threadnote")
    finally:
        # Every resource has been closed by now, and the interpreter's last collections are slow.
        gc.freeze()


if __name__ == "__main__":
    main()
