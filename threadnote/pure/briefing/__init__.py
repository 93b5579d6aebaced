"""The briefing that an agent gets without asking for it."""
