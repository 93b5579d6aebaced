"""Notes that come from repositories, packs and other tools' homes."""


class SeedingOperations:
    """Seeding and moving"""
