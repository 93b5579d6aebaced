"""Services: one module each, with its Protocol, its failures and its live version."""
