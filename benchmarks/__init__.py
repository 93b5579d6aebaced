"""Measurements beside other tools. Each runs as `python -m benchmarks.NAME`."""
