"""Reasoning graphs: atoms of thought, what they rest on, and how far each can be trusted."""
