"""The events that agent clients send to hooks, and the hooks' replies."""
