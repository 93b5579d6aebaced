"""What an agent is told before it asks."""
