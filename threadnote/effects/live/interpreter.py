"""Finding a pytest project's root, and the interpreter that its tests run in."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

from attrs import frozen

from threadnote.pure.live.tree import SETTINGS
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success

_ENVIRONMENTS = (".venv", "venv", "env", ".env")
_PROGRAMS = ("bin/python", "Scripts/python.exe", "python.exe")


@frozen
class NoSuchFolder(Problem):
    code = "no_such_folder"
    blame = Blame.MISSING

    path: Path

    @property
    def message(self) -> str:
        return f"There is no folder {self.path}. Name the folder that you run pytest in."


@frozen
class PythonNotFound(Problem):
    code = "python_not_found"
    blame = Blame.MISSING

    given: str

    @property
    def message(self) -> str:
        return f"{self.given} is not a program. Name the Python that has the project's pytest."


def project_root(folder: Path, top: Path | None) -> Outcome[Path, NoSuchFolder]:
    """The nearest folder with pytest's settings, up to the repository's `top`; else `folder`."""
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir can raise)
        return Failure(NoSuchFolder(folder))
    folder = folder.resolve()
    above = [each for each in folder.parents if top is not None and each.is_relative_to(top)]
    for each in (folder, *above):
        if any((each / name).is_file() for name in (*SETTINGS, "setup.py")):
            return Success(each)
    return Success(top or folder)


def find_python(
    root: Path, given: str | None, variables: Mapping[str, str], last: str | None = None
) -> Outcome[str, PythonNotFound]:
    """Choose the interpreter that runs the project's tests.

    In order of preference: `given`, the `last` one used here, an environment in the project, the
    active environment, the one beside the pytest on PATH, and ours. Symbolic links are not
    resolved, since that would lead out of a virtual environment.
    """
    path = variables.get("PATH")
    if given is not None:
        named = os.path.expanduser(given)  # noqa: PTH111 (Path would drop a leading ./)
        found = shutil.which(named, path=path) or next(_programs_in(Path(named)), None)
        if found is None:
            return Failure(PythonNotFound(given))
        return Success(os.path.abspath(found))  # noqa: PTH100 (resolving would follow the link)
    if last is not None and shutil.which(last):
        return Success(last)
    homes = [root / name for name in _ENVIRONMENTS]
    homes += [
        Path(variables[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in variables
    ]
    if pytest := shutil.which("pytest", path=path):
        homes.append(Path(pytest).resolve().parent.parent)
    # A version manager's pytest is a shim, which belongs to no environment.
    shim = shutil.which("python", path=path) if pytest and not find_spec("pytest") else None
    programs = (each for home in homes for each in _programs_in(home))
    return Success(next(programs, shim or sys.executable))


def _programs_in(home: Path) -> Iterator[str]:
    return (str(home / each) for each in _PROGRAMS if shutil.which(home / each))
