"""The command line. Commands are built from the catalog, and `presenters` format their results."""
