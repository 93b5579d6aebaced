"""The working day: handoffs, closeout candidates, feedback, compaction and the brief."""
