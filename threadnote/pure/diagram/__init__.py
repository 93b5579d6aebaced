"""Drawing directed graphs: a layered layout, its SVG, and Mermaid labels."""
