"""Running workflow graphs and looking into their runs."""
