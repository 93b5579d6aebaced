"""Many machines on one store: where it is, who may reach it, and what a server reports."""
