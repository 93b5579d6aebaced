"""Agents' settings, packs and other tools' homes: what to read from them and write to them."""
