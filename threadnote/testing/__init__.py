"""Fakes for the services, for testing programs that use threadnote."""
