"""The programs that run detached for local AI. Each is started with `python -m`."""
