"""The process that runs one pytest session in the project's interpreter.

It imports only the standard library and pytest, under Python 3.9 and later. It is started in
advance and waits with pytest and its plugins loaded, but none of the project: so it is warm, and
its code is never stale. One whose role is `collected` goes on to collect, where that is harmless,
and serves only a save that changes the bodies of functions. It speaks JSON lines on what were its
stdin and stdout:

    host    {root, role, preload, cache}    at once
    host    {changed, digests, first}       when there is work; a scout runs the tests in `first`
    worker  accepted                        or it exits, if what it has read is out of date
    worker  collected                       not a scout
    host    {run, reserve, expected}        see `Execute`
    worker  started, result                 for each test; `wrote` at any time
    worker  done
"""
