"""The record types that a pack can hold, which are used to validate imported records."""

from threadnote.effects.store.records import DECLARED
from threadnote.operations import project_names
from threadnote.operations.doubt import baselines, grounds
from threadnote.operations.features import in_use
from threadnote.operations.features.knowledge import (
    guide_records,
    lemma_import,
    session_records,
    stats,
    suggestions,
)
from threadnote.operations.features.reasoning import records as reasoning_records
from threadnote.operations.features.review import records as review_records
from threadnote.operations.features.workflow import ledger
from threadnote.operations.flows.setup import from_threadnote
from threadnote.operations.notes import compare_queue, links, standings

# Importing each of these modules registers a packable collection in `DECLARED`.
# A test fails if one is missing.
DECLARING_MODULES = (
    *(project_names, compare_queue, links, standings, baselines, grounds),
    *(guide_records, lemma_import, session_records, stats, suggestions),
    *(reasoning_records, review_records, in_use, ledger, from_threadnote),
)


def record_types() -> dict[str, type]:
    """The record type of each collection, by name, including any that the host program declared."""
    return {name: collection.record for name, collection in DECLARED.copy().items()}
