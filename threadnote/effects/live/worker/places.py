"""Telling the project's files from those of Python and installed packages."""

from __future__ import annotations

import site
import sys
import sysconfig

from .unmocked import os

_VOLATILE = ("/proc", "/sys/", "/dev/", "/run/")


class Places:
    def __init__(self, root: str) -> None:
        self.root = root
        self._inside = os.path.join(root, "")
        self._repository = os.path.join(_repository_of(root), "")
        self._names: dict[str, str | None] = {}
        self._folders: dict[str, str] = {}
        paths = sysconfig.get_paths()
        self.packages = sorted(
            {paths["purelib"], paths["platlib"], *getattr(site, "getsitepackages", list)()}
            | {each for each in sys.path if each.endswith(("site-packages", "dist-packages"))}
        )
        self._packages = _prefixes(self.packages)
        self._standard = _prefixes([os.path.dirname(os.__file__), paths["platstdlib"]])
        self._scratch = {"/tmp", os.path.abspath(os.environ.get("TMPDIR") or "/tmp")}
        self._own = _prefixes([os.path.dirname(__file__)])
        self._libraries = self._packages + self._standard + self._own + ("<",)

    def is_library(self, path: str) -> bool:
        return path.startswith(self._libraries)

    def is_package(self, path: str) -> bool:
        return path.startswith(self._packages)

    def is_own(self, path: str) -> bool:
        return path.startswith(self._own)

    def is_standard(self, path: str) -> bool:
        return path.startswith((*self._standard, "<")) and not self.is_package(path)

    def may_be_data(self, path: str) -> bool:
        """Whether a path outside the repository may be a lasting input of a test."""
        is_scratch = path in self._scratch or f"{os.sep}pytest-of-" in path
        is_code = self.is_library(path) or path.endswith((".py", ".pyc"))
        return not (is_scratch or is_code or path.startswith(_VOLATILE))

    def name(self, path: str) -> str | None:
        """Convert an absolute path to the host's form: relative to the root, with forward slashes.

        A file that lies elsewhere in the repository, or is reached through a link, keeps its
        absolute path. Any other outside the root gives None.
        """
        if self.is_library(path) or "__pycache__" in path:
            return None
        if path not in self._names:
            self._names[path] = self._look_up(path)
        return self._names[path]

    def _look_up(self, path: str) -> str | None:
        parent, last = os.path.split(path)
        if parent not in self._folders:
            self._folders[parent] = os.path.realpath(parent)
        real = os.path.join(self._folders[parent], last)
        inside = path == self.root or path.startswith(self._inside)
        # The host follows links to files, which also shows it when one is aimed elsewhere.
        if os.path.islink(real) and not (inside and os.path.isfile(real)):
            real = os.path.realpath(real)
        if self.is_library(real):
            return None
        return self._relative(real) or (
            real if inside or real.startswith(self._repository) else None
        )

    def _relative(self, real: str) -> str | None:
        if real.startswith(self._inside):
            return real[len(self._inside) :].replace(os.sep, "/")
        return "." if real == self.root else None

    def source_name(self, path: str) -> str | None:
        """Like `name`, for source files, including those of an editable install elsewhere."""
        if self.is_library(path):
            return None
        path = os.path.abspath(path)
        return self.name(path) or (None if self.is_library(os.path.realpath(path)) else path)


def _repository_of(root: str) -> str:
    """The top of the git repository that `root` is in, or else `root`."""
    folder = root
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return root
        folder = os.path.dirname(folder)
    return folder


def _prefixes(folders: list[str]) -> tuple[str, ...]:
    both = {spelling for each in folders for spelling in (each, os.path.realpath(each))}
    return tuple(os.path.join(each, "") for each in both)
