"""Prompts for a language model, and the validation of its answers."""
