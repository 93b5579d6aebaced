"""A git repository's identity, and the reading of git's own files that gives it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import field, frozen

__all__ = ["Repository", "config_value", "linked_git_dir", "normalise_remote", "repository_name"]

_SECTION = r'\s*\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\](.*)'
_VALUE_PIECE = r'"((?:[^"\\]|\\.)*)"|([#;].*)|((?:[^"\\#;]|\\.)+)'
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b"}
# Hosts that serve the same repositories over ssh under another name.
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}


@frozen(kw_only=True)
class Repository:
    """The repository around a folder. Its worktrees differ only in `root`."""

    root: Path
    """The top of this work tree."""
    common_dir: Path
    """The resolved git directory that all its worktrees share."""
    name: str
    """The folder name of the main work tree."""
    remote: str | None = None
    """Origin as `host/owner/name`, or None if there is no origin on a network."""
    stable_ids: tuple[str, ...] = field(default=(), eq=False)
    """Identifiers that survive moving or renaming the folder. Set only if there is no origin."""


def paths_from_root(paths: Iterable[str], repository: Repository | None) -> tuple[str, ...]:
    r"""Make paths relative to the repository's root, with forward slashes. They need not exist.

    >>> shop = Repository(root=Path("/shop"), common_dir=Path("/shop/.git"), name="shop")
    >>> paths_from_root(["/shop/a.py", "./src\\b.py"], shop)
    ('a.py', 'src/b.py')
    """
    root = f"{repository.root.as_posix()}/" if repository else ""
    return tuple(it.replace("\\", "/").removeprefix(root).removeprefix("./") for it in paths)


def linked_git_dir(git_file: str) -> str | None:
    r"""Where the `.git` file of a worktree or a submodule points.

    >>> linked_git_dir("gitdir: ../.git/modules/lib\n")
    '../.git/modules/lib'
    """
    if not git_file.startswith("gitdir: "):
        return None
    return git_file.removeprefix("gitdir: ").rstrip("\r\n") or None


def repository_name(common_dir: Path, main_work_tree: Path | None = None) -> str:
    """The main work tree's folder name, or what a clone of a bare repository would be called.

    >>> [repository_name(Path(p)) for p in ("/a/app/.git", "/a/app.git", "/a/app/.bare")]
    ['app', 'app', 'app']
    """
    if main_work_tree is not None:
        name = main_work_tree.name
    elif common_dir.name in (".git", ".bare"):
        name = common_dir.parent.name
    else:
        name = common_dir.name.removesuffix(".git")
    return name or "root"


def normalise_remote(url: str) -> str | None:
    """One lower-case spelling for all the URLs of a repository, or None for a local path.

    Credentials and ports are dropped, since they differ between ssh and https.

    >>> normalise_remote("git@github.com:Acme/App.git")
    'github.com/acme/app'
    >>> normalise_remote("https://me:token@github.com/acme/app/")
    'github.com/acme/app'
    """
    scheme, separator, rest = url.strip().lower().partition("://")
    if separator:
        # Up to the last @, so that a password with a stray / or # in it is dropped too.
        found = re.fullmatch(r"(?:.*@)?(\[[^\]]+\]|[^/:@]+)(?::\d*)?/([^?#]*).*", rest)
    else:
        # A single letter before the colon is a Windows drive.
        found = re.fullmatch(r"(?:[^/]*@)?(\[[^\]]+\]|[^/\\:@]{2,}):(.*)", scheme)
    if found is None or scheme == "file":
        return None
    path = found[2].strip("/").removesuffix(".git").strip("/")
    return f"{_SSH_HOSTS.get(found[1], found[1])}/{path}" if path else None


def config_value(config: str, name: str) -> str | None:
    r"""The first value of a setting in a git config file. Includes are not followed.

    >>> config_value('[remote "origin"]\n\turl = "a b" # why\n', "remote.origin.url")
    'a b'
    """
    return next((value for found, value in _settings(config) if found == name), None)


def _settings(config: str) -> Iterator[tuple[str, str]]:
    section = ""
    for line in config.removeprefix("\ufeff").replace("\\\n", "").split("\n"):
        if header := re.match(_SECTION, line):
            section = header[1].lower() + ("" if header[2] is None else f".{header[2]}")
            line = header[3]
        key, equals, value = line.partition("=")
        if equals:
            yield f"{section}.{key.strip().lower()}", _unquoted(value)


def _unquoted(value: str) -> str:
    pieces = re.findall(_VALUE_PIECE, value)
    text = "".join(quoted or bare for quoted, _comment, bare in pieces).strip()
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
