"""What agents' clients tell their hooks, and what the hooks say back."""
