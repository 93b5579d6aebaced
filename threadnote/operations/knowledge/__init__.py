"""Relations, guides, work sessions, conflicts and upkeep."""


class KnowledgeOperations:
    """Knowledge"""
