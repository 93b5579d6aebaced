"""The process that runs one pytest session in the project's interpreter.

It imports only the standard library and pytest, under Python 3.9 and later. It is started ahead of
need and waits with pytest and its plugins loaded, but none of the project: so it is warm, and its
code is never stale. It speaks JSON lines on what were its stdin and stdout:

    host    {root, scout, preload, cache}   at once
    host    {changed, first}                when there is work; a scout runs the tests in `first`
    worker  accepted                        or it exits, if it has read a file that has changed
    worker  collected                       not a scout
    host    {run}
    worker  started, result                 for each test; `wrote` at any time
    worker  done
"""
