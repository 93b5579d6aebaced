"""The claims that a document makes by its markup: links, imports and the globs of a rule."""

from attrs import frozen

from threadnote.pure.doubt.claims.kinds import Claim


@frozen(kw_only=True)
class Reference(Claim):
    """A claim that a reference has a target. Its `span` is relative to the whole document."""


@frozen(kw_only=True)
class LinksTo(Reference):
    """A claim that a link leads to `heading` in `path`. An empty path means this document."""

    path: str
    heading: str = ""


@frozen(kw_only=True)
class Imports(Reference):
    """A claim that an `@path` import, which loads another file for the agent, has a target."""

    path: str


@frozen(kw_only=True)
class AppliesTo(Reference):
    """A claim that a glob in a rule's front matter matches a file. `among` has all its globs."""

    among: tuple[str, ...]
