"""The optional connector to an OpenViking server."""


class VikingOperations:
    """OpenViking and local servers"""
