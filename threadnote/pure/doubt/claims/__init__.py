"""Typed claims, and the reader that finds them in a text."""

from threadnote.pure.doubt.claims.kinds import (
    Absent,
    Claim,
    Counts,
    Defines,
    DependsOn,
    Exists,
    HasCommand,
    HasValue,
    Lists,
    Runs,
    Takes,
)
from threadnote.pure.doubt.claims.reader import Form, claims_in

__all__ = [
    "Absent",
    "Claim",
    "Counts",
    "Defines",
    "DependsOn",
    "Exists",
    "Form",
    "HasCommand",
    "HasValue",
    "Lists",
    "Runs",
    "Takes",
    "claims_in",
]
