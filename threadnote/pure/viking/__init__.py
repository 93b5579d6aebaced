"""What is said to an OpenViking server, and what its answers mean."""
