"""What has become of the files, folders and words that a statement mentions, as plain sentences.

An excerpt cannot show that something is absent. These sentences tell a reader so, and whether the
thing ever existed: a name that the repository never had most likely belongs to a library or an
example.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from threadnote.pure.doubt.relevance import terms_of
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.tree import Tree

_TOKEN = re.compile(r"[\w./@-]++")
_AS_CODE = re.compile(r"`[^`]++`|\*\*[\w.-]++\*\*")
_SPELLED_AS_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|\w_\w|^--\w|^[A-Z]{3}$")
_COUNTS_OR_LISTS = re.compile(r"(?i)\b(?:\d++|two|three|four|five|six|seven|eight|nine|ten) \w")
_THE_WHOLE = ("repository", "repo", "project", "codebase")
_MOST_TOKENS = 80
_SHORTEST_WORD = 4
_OUTGROWN, _SEVERAL = 5, 2
_LISTED = 240
_MOST_COMPARED = 2000


class Mention(NamedTuple):
    """A sentence about one mentioned thing. `change` identifies its change, or is empty."""

    sentence: str
    change: str = ""


def mentions_in(text: str, then: Tree, now: Tree, *, is_code: bool = False) -> list[Mention]:
    """What is worth saying of each thing that a text mentions, the changes first."""
    as_code = set(_tokens(text if is_code else " ".join(_AS_CODE.findall(text))))
    found: list[Mention | None] = []
    for token in (tokens := _tokens(text)):
        is_name = token in as_code or bool(_SPELLED_AS_CODE.search(token))
        # A plain word, such as `model`, may match a folder's name by chance.
        could_be_path = "/" in token or "." in token or (is_name and not token.isalpha())
        if could_be_path and (place := _place(token, text, then, now)):
            found.append(place)
        elif token.lower() in _THE_WHOLE:
            found.append(_growth(then, now))
        elif is_name or "/" in token:
            found += (_name(it, then, now) for it in _names_within(token))
        else:
            found.append(_word(token, then, now, is_first=token == tokens[0]))
    return sorted(dict.fromkeys(filter(None, found)), key=lambda it: not it.change)


def expect_mentions(text: str, tree: Tree) -> None:
    """Tell a tree what `mentions_in` will search for, so that one pass finds it all."""
    tree.expect(_tokens(text))
    tree.expect_fragments(filter(_is_plain_word, _tokens(text)))


def _tokens(text: str) -> list[str]:
    found = (it.rstrip(".-").removeprefix("./") for it in _TOKEN.findall(text))
    return [it for it in dict.fromkeys(found) if re.search("[A-Za-z]", it)][:_MOST_TOKENS]


def _names_within(token: str) -> Iterable[str]:
    """Split a dotted token into the names to search for.

    `client.list_books` is seldom written whole in code, but `books.toml` is.
    """
    parts = [] if "/" in token else token.split(".")
    return [it for it in parts if _SPELLED_AS_CODE.search(it)] or [token]


def _place(token: str, text: str, then: Tree, now: Tree) -> Mention | None:
    written = token.lstrip("@").strip("/")
    before, after = (_found(written, tree) for tree in (then, now))
    if before and (not after or before[0] not in after):
        return _gone(before[0], after, then, now)
    if not after:
        return None
    if (path := after[0]) not in now.folders:
        return Mention(f"The file {path} exists.")
    was, has = _entries(path, then), _entries(path, now)
    sentence = f"The folder {path}/ has {len(has)} {'entry' if len(has) == 1 else 'entries'}"
    if was == has or not before:
        return Mention(f"{sentence}: {_listed(has)}.")
    gone, new = sorted({*was} - {*has}), sorted({*has} - {*was})
    changes = [f"{label}: {_listed(it)}." for label, it in (("New", new), ("Gone", gone)) if it]
    # A folder gains files all the time, which matters only to a text that counts or names them.
    is_named = any(it.strip("/").partition(".")[0] in _tokens(text) for it in gone)
    change = f"{path} {gone} {new}" if is_named or _COUNTS_OR_LISTS.search(text) else ""
    return Mention(" ".join([f"{sentence}, and had {len(was)} then.", *changes]), change)


def _growth(then: Tree, now: Tree) -> Mention | None:
    """Report that the repository has grown several-fold, which outdates general statements."""
    was, has = len(then.paths), len(now.paths)
    if has < _OUTGROWN * was:
        return None
    sentence = f"The repository had {was:,} files then, and has {has:,} now."
    return Mention(f"{sentence} At its root: {_listed(_entries('', now))}.", "outgrown")


def _found(written: str, tree: Tree) -> list[str]:
    return [written] if tree.has(written) else tree.ending(written)


def _gone(path: str, namesakes: Collection[str], then: Tree, now: Tree) -> Mention:
    folder, name = posixpath.split(path)
    sentence = f"{path} was there when the note was written, and is gone."
    stem = name.partition(".")[0] or name
    alike = [*namesakes, *now.ending(name), *now.ending(stem)]
    beside = sorted({*_entries(folder, now)} - {*_entries(folder, then)})[:_MOST_COMPARED]
    alike += (posixpath.join(folder, it) for it in get_close_matches(name, beside, 2, 0.5))
    new = [it for it in dict.fromkeys(alike) if not then.has(it.rstrip("/"))][:3]
    return Mention(sentence + (f" New, with a like name: {_listed(new)}." if new else ""), path)


def _entries(folder: str, tree: Tree) -> list[str]:
    return tree.memo(_entries_by_folder).get(folder, [])


def _entries_by_folder(tree: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted([*tree.paths, *tree.folders]):
        folder, _, name = path.rpartition("/")
        found.setdefault(folder, []).append(f"{name}/" if path in tree.folders else name)
    return found


def _name(name: str, then: Tree, now: Tree) -> Mention | None:
    if not _is_worth_a_search(name):
        return None
    before, after = then.mentioning(name), now.mentioning(name)
    if before and after and not any(now.using(name)) and any(then.using(name)):
        return Mention(f"`{name}` was in the code then, and is now only in comments.", name)
    if not before and not after:
        if name.isalpha() or ("/" in name and "." not in name.rpartition("/")[2]):
            return None
        return Mention(f"`{name}` is in no source file and names no file, but nor did it then.")
    is_ordinary = name.isalpha() and name.islower()
    return None if is_ordinary and after else _mostly_gone(f"`{name}`", before, after)


def _word(word: str, then: Tree, now: Tree, *, is_first: bool) -> Mention | None:
    """Report a plain word that has mostly left the code, ignoring case.

    Products and libraries are often named in plain words, and in a different case from the code's.
    """
    if not _is_plain_word(word):
        is_compound = "-" in word or "." in word
        has_it = is_compound and _is_worth_a_search(word) and then.mentioning(word)
        return _mostly_gone(f"`{word}`", has_it, now.mentioning(word)) if has_it else None
    before, after = then.containing(word), now.containing(word)
    # An ordinary word comes and goes with the comments.
    if (word.islower() or is_first) and (after or len(before) < _SEVERAL):
        return None
    return _mostly_gone(f'The word "{word}"', before, after)


def _mostly_gone(subject: str, before: Collection[str], after: Collection[str]) -> Mention | None:
    """Report that half or more of the files that had something no longer do.

    Tests are counted only if no other file had it.
    """
    was, has = ([it for it in paths if role_of(it) != "test"] for paths in (before, after))
    if not was:
        was, has = list(before), list(after)
    if not was or len(has) > len(was) / 2:
        return None
    files = was[0] if len(was) == 1 else f"{len(was)} source files"
    left = f"only in {_listed(has, _LISTED // 3)}" if has else "in none"
    if after and not has:
        left = "only in tests"
    return Mention(f"{subject} was in {files} then, and is now {left}.", f"{subject} {bool(has)}")


def _is_plain_word(word: str) -> bool:
    is_plain = word.isascii() and word.isalpha() and len(word) >= _SHORTEST_WORD
    return is_plain and bool(terms_of(word))


def _is_worth_a_search(name: str) -> bool:
    return name.isascii() and (len(name) >= _SHORTEST_WORD or name.isupper())


def _listed(names: Collection[str], room: int = _LISTED) -> str:
    shown = list(_within(names, room))
    more = len(names) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def _within(names: Iterable[str], room: int) -> Iterator[str]:
    for name in names:
        if room <= 0:
            return
        yield name
        room -= len(name) + 2
