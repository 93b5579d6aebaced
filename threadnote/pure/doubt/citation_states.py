"""Turning the result of looking for cited code into an assessment that can be reported."""

from threadnote.pure.code.assessment import Assessment
from threadnote.pure.code.citation import Citation
from threadnote.pure.doubt.source import CitationMatch


def unchecked(citation: Citation, why: str) -> Assessment:
    return Assessment(cite=str(citation), state="none", detail=f"{citation} was not checked: {why}")


def assessment_of(citation: Citation, found: CitationMatch | None) -> Assessment:
    """Describe the state of a citation. `found` is None if the file itself is gone."""
    cite = str(citation)
    if found is None:
        detail = f"{cite} is gone" + ("" if citation.kind == "file" else ", with its file")
        return Assessment(cite=cite, state="missing", detail=detail)
    now = None if str(found.place) == cite else str(found.place)
    match found.verdict:
        case "same":
            detail = f"{cite} is now at {now}" if now else ""
            return Assessment(cite=cite, state="fresh", detail=detail, now=now)
        case "changed":
            detail = f"{cite} has changed" + (f", and is now at {now}" if now else "")
            return Assessment(cite=cite, state="stale", detail=detail, now=now)
        case "renamed":
            detail = f"{cite} is gone; it was renamed to {now}"
            return Assessment(cite=cite, state="missing", detail=detail, now=now)
        case "broken":
            detail = f"{cite} may have changed: {found.place.path} {found.reason}"
            return Assessment(cite=cite, state="stale", detail=detail, now=now)
        case "gone":
            return Assessment(cite=cite, state="missing", detail=f"{cite} is gone")
