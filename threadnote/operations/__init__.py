"""What the product does. Each operation is declared once; every surface is derived from it."""
