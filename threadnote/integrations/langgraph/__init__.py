"""threadnote as LangGraph's long-term memory. It needs the `langgraph` extra.

with threadnote.open_sync() as tn:
    graph = builder.compile(store=ThreadnoteStore(tn))
"""

try:
    from threadnote.integrations.langgraph.store import ThreadnoteStore
except ModuleNotFoundError as missing:
    if (missing.name or "").partition(".")[0] == "langgraph":
        missing.add_note("To get it: pip install 'threadnote[langgraph]'")
    raise

__all__ = ["ThreadnoteStore"]
