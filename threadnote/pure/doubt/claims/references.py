"""The claims that a document makes by its markup: links, imports and the globs of a rule."""

from attrs import frozen

from threadnote.pure.doubt.claims.kinds import Claim


@frozen(kw_only=True)
class Reference(Claim):
    """A claim that something is there to be followed. Its `span` is in the whole document."""


@frozen(kw_only=True)
class LinksTo(Reference):
    """A link leads to `path`, or to this document if that is empty, and there to `heading`."""

    path: str
    heading: str = ""


@frozen(kw_only=True)
class Imports(Reference):
    """An `@path` gives the agent another file."""

    path: str


@frozen(kw_only=True)
class AppliesTo(Reference):
    """A glob in a rule's front matter matches some file. `among` are all the rule's globs."""

    among: tuple[str, ...]
