"""Notes on how to use the toolset. They are built in, so recall and list never show them."""

from typing import NamedTuple


class Starter(NamedTuple):
    title: str
    text: str


STARTERS = {
    "seed_what_to_keep": Starter(
        "What is worth a fragment",
        "Keep what the code does not say: a decision and its reason, the cause of a bug, a "
        "preference. One claim a fragment, in a sentence that names its subject, is found best and "
        "is checked best for conflicts. Give evidence where a claim rests on code, so that the "
        "fragment is marked when that code changes.",
    ),
    "seed_when_facts_change": Starter(
        "When a fact changes",
        "Correct the fragment with memory_update, which keeps its history. If memory_add reports a "
        "conflict, find out which side is true, then call memory_relate with supersedes, or "
        "memory_forget with invalidate on the wrong one.",
    ),
    "seed_dead_ends": Starter(
        "Record dead ends",
        "Open longer work with session_start. Whenever you give up an approach, call "
        "session_attempt with the reason. It is shown at the start of the next such task.",
    ),
    "seed_growing_guides": Starter(
        "From fragments to guides",
        "Store a reusable insight as a pattern or a lesson, and add it to a guide with "
        "guide_distill. Report each use with guide_practice, so that weak guides come to light.",
    ),
}
