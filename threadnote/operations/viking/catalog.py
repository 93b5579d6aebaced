"""This subject's operations."""


class VikingOperations:
    """OpenViking and local servers"""
