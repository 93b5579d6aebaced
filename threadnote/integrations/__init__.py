"""Adapters for agent frameworks: `langgraph`, and `tools` for loops of your own."""
