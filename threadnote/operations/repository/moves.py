"""Finding cited code that is no longer in the file that it was cited in."""

from functools import partial

from attrs import evolve

from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.views import tree_at
from threadnote.pure.code.citation import Citation
from threadnote.pure.code.snippets import redacted_lines, resembles
from threadnote.pure.doubt.languages import suffix_of
from threadnote.pure.doubt.source import CitationMatch, Source, find, renamed

_MOST_RENAMES = 10
_MOST_FILES = 50
_MANY_QUESTIONS = 100


async def look(checkout: Checkout, citation: Citation, path: str) -> CitationMatch | None:
    """Look for the cited code in the file at `path`. None if there is no such file."""
    source = await checkout.read(path)
    if not isinstance(source, Source):
        return None
    found = await look_in(checkout, citation, source)
    return found._replace(place=evolve(found.place, path=path))


async def look_in(checkout: Checkout, citation: Citation, source: Source) -> CitationMatch:
    known = source.findings.get(citation)
    return known or await checkout.sources.work(partial(find, citation, source))


async def follow(checkout: Checkout, citation: Citation) -> CitationMatch | None:
    """The cited code in a renamed file or, for a symbol, in a file that it was moved to."""
    path, found = citation.path, None
    for _ in range(_MOST_RENAMES):
        if checkout.has(path) or not (to := await checkout.git.renamed(path, citation.commit)):
            break
        path = to
    if path != citation.path or not checkout.has(path):
        found = await look(checkout, citation, path) or await _unstaged(checkout, citation, path)
    if citation.kind == "symbol" and (found is None or found.verdict == "gone"):
        place = found.place.path if found else path
        return (
            await _moved(checkout, citation)
            or await _renamed(checkout, citation, place, citation.path)
            or found
        )
    return found


async def _unstaged(checkout: Checkout, citation: Citation, path: str) -> CitationMatch | None:
    """Find a file moved by plain `mv`, which git calls a rename only once it is staged."""
    name = path.rpartition("/")[2]
    new = [each for each in await checkout.git.new_files() if suffix_of(each) == suffix_of(path)]
    old = await checkout.git.source_at("HEAD", path) if new else None
    alike = None
    for each in sorted(new, key=lambda each: each.rpartition("/")[2] != name)[:_MOST_FILES]:
        if isinstance(source := await checkout.read(each), Source):
            if source.digest in (citation.digest, old and old.digest):
                return await look(checkout, citation, each)
            if old and not alike and resembles(old.text or "", source.text or ""):
                alike = each
    return await look(checkout, citation, alike) if alike else None


async def _moved(checkout: Checkout, citation: Citation) -> CitationMatch | None:
    name = _leaf(citation)
    paths = await _mentioning(checkout, name, citation)
    if len(paths) > _MOST_FILES and (owner := (citation.symbol or "").partition(".")[0]) != name:
        paths = await _mentioning(checkout, owner, citation)
    edited, members = None, []
    for path in paths[:_MOST_FILES]:
        found = await look(checkout, citation, path)
        if found and not found.spans and path != citation.path:
            # A member that has moved to another class has another dotted name there.
            member = await _renamed(checkout, citation, path, path)
            members += [member] if member and _leaf(member.place) == name else []
        if not found or not found.spans or await _already_defined(checkout, citation, path):
            continue
        if found.verdict == "same":
            return found
        source = await checkout.read(path)
        now = source.excerpt(found.spans) if isinstance(source, Source) else ""
        if not edited and resembles(await cited_code(checkout, citation) or "", now):
            edited = found
    return edited or (members[0] if len(members) == 1 else None)


def _leaf(citation: Citation) -> str:
    return (citation.symbol or "").rpartition(".")[2]


async def _mentioning(checkout: Checkout, word: str, citation: Citation) -> list[str]:
    """List the files that have a word and the same suffix as the cited file."""
    tree = await tree_at(checkout)
    paths = await checkout.sources.work(lambda: tree.mentioning(word)) if tree else []
    return [path for path in paths if suffix_of(path) == suffix_of(citation.path)]


async def _renamed(
    checkout: Checkout, citation: Citation, path: str, was_at: str
) -> CitationMatch | None:
    """Find a new symbol with the cited one's code, in the file at `path`, formerly at `was_at`."""
    if not isinstance(source := await checkout.read(path), Source):
        return None
    cited = evolve(citation, path=path, code=await cited_code(checkout, citation))
    found = await checkout.sources.work(partial(renamed, cited, source))
    is_new = found and not await _already_defined(checkout, found.place, was_at)
    return found if is_new else None


async def _already_defined(checkout: Checkout, citation: Citation, path: str) -> bool:
    """Whether `path` had a symbol of that name when it was cited, as many files have a `main`."""
    theirs = await source_at(checkout, citation.commit, path) if citation.commit else None
    return theirs is not None and bool((await look_in(checkout, citation, theirs)).spans)


async def source_at(checkout: Checkout, commit: str, path: str) -> Source | None:
    """Read a file at a commit. After many git queries, use the commit's whole tree instead."""
    if checkout.git.asked > _MANY_QUESTIONS and (tree := await tree_at(checkout, commit)):
        file = await checkout.sources.work(partial(tree.file, path)) if path in tree.paths else None
        return file.source if file else None
    return await checkout.git.source_at(commit, path)


async def cited_code(checkout: Checkout, citation: Citation) -> str | None:
    """The code as it was cited: what the citation kept, or else what its commit has."""
    if citation.code is not None or citation.commit is None:
        return citation.code
    then = await checkout.git.source_at(citation.commit, citation.path)
    if then is None or then.text is None:
        return None
    found = await look_in(checkout, citation, then)
    return redacted_lines(then.text, then.excerpt(found.spans)) if found.verdict == "same" else None
