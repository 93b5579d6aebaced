"""Where the work stands, for whoever goes on with it."""
