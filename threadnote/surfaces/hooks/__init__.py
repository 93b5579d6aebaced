"""The hooks of agents' clients: answered by a resident process, or else on the spot."""
