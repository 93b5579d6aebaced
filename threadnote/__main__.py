"""`python -m threadnote` is the `threadnote` command."""

from threadnote.surfaces.cli.entry import main

if __name__ == "__main__":
    main()
