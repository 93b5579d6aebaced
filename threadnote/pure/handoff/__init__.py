"""Handoffs: records of where work stands, for whoever continues it."""
