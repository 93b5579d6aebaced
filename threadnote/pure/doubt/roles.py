"""Classifying a file by its path, as code, configuration, a test, prose or ignored."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

from threadnote.pure.code.snippets import holds_secrets

Role: TypeAlias = Literal["code", "config", "test", "prose", "ignored"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FOREIGN_FOLDERS = _words("node_modules vendor third_party third-party dist __snapshots__")
_TEST_FOLDERS = _words(
    "test tests spec specs __tests__ testdata fixtures e2e example examples bench benches "
    "benchmark benchmarks"
)
_DATA = _words(
    "lock sum map snap svg csv tsv jsonl ipynb po png jpg jpeg gif ico webp pdf woff woff2 ttf zip "
    "gz jar mp3 mp4 wasm patch diff db sqlite bin"
)
_PROSE = _words("md mdx mdc markdown rst txt adoc html")
_PROSE_NAMES = _words("changelog changes history news license licence authors notice .cursorrules")
_CONFIG = _words(
    "toml yaml yml json jsonc cfg ini xml gradle kts properties mod gemspec mk cmake just csproj "
    "props nix"
)
_TEST_DATA = (".json", ".yaml", ".yml", ".xml", ".golden")
_GENERATED = re.compile(r"(?:-lock|\.min)\.\w+$")
_TEXT_MANIFEST = re.compile(r"(?:requirements[^/]*|cmakelists|constraints)\.txt$")
# .NET, Swift and Gradle keep tests in folders such as `Shop.Tests`, `ShopTests` and `androidTest`.
_TEST_PROJECT = re.compile(
    r"(?:[a-zI]Tests?|[._-](?i:tests?|examples?|samples?)|\.Test[A-Z]\w{0,20}+|\b[Ss]amples)/"
)
_TEST_NAME = re.compile(r"^test_|[._-](?:test|spec|test-d|d)\.\w+$")


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    """Classify a file. Prose and generated files keep obsolete names, so they are not evidence.

    >>> [role_of(each) for each in ("src/docs/a.py", "Makefile", "a_test.go", "NEWS", "uv.lock")]
    ['code', 'config', 'test', 'prose', 'ignored']
    """
    folder, _, name = path.rpartition("/")
    name, by_folder = name.lower(), _role_of_folder(folder)
    stem, _, suffix = name.rpartition(".")
    suffix = suffix if stem else ""
    if suffix in _DATA or _GENERATED.search(name) or by_folder == "ignored":
        return "ignored"
    if holds_secrets(name):
        return "ignored"
    if suffix == "txt" and (
        _TEXT_MANIFEST.match(name) or f"/{folder.lower()}".endswith("/requirements")
    ):
        return "config"
    if suffix in _PROSE or name in _PROSE_NAMES or (not suffix and name.startswith("license-")):
        return "prose"
    if by_folder == "test" or _TEST_NAME.search(name):
        return "test"
    return "config" if not suffix or suffix in _CONFIG or name == "setup.py" else "code"


@lru_cache(maxsize=1 << 12)
def _role_of_folder(folder: str) -> Role | None:
    """The role that a folder gives to the code in it, if any."""
    parts = folder.lower().split("/")
    if is_vendored(f"{folder}/"):
        return "ignored"
    # Code among the documents at the root is an example, or builds the manual.
    is_example = parts[0] in ("doc", "docs")
    is_test = _TEST_PROJECT.search(f"{folder}/") or not _TEST_FOLDERS.isdisjoint(parts)
    return "test" if is_example or is_test else None


@lru_cache(maxsize=1 << 16)
def is_searched(path: str) -> bool:
    """Whether a file is searched for names. Test data is not: it can be most of a repository's
    bytes.

    >>> [is_searched(each) for each in ("a.json", "tests/a.py", "tests/a.json", "README.md")]
    [True, True, False, False]
    """
    role = role_of(path)
    return role in ("code", "config") or (role == "test" and not path.endswith(_TEST_DATA))


def is_vendored(path: str) -> bool:
    """Whether a path is in a folder of other people's code, or of built files."""
    return not _FOREIGN_FOLDERS.isdisjoint(path.lower().split("/")[:-1])


def is_shell_script(path: str) -> bool:
    """Whether a path is a shell script, whose words mostly belong to other programs."""
    return path.endswith((".sh", ".bash", ".zsh", ".fish", ".ps1", ".bat"))
