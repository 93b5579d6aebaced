"""Sharing notes and skills with a team, through git."""
