"""projects: the names that notes are filed under."""

from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Cwd, Limit, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.memory import limits
from threadnote.pure.outcome import Outcome
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class ListProjects:
    after: Annotated[str, Spec("Only names that sort after this.", maximum=limits.MAX_NAME)] = ""
    limit: Limit = 100
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Projects:
    """A page of project names.

    `more` says that other names follow. `here` is the repository's project, if it has any notes.
    """

    names: tuple[str, ...]
    more: bool
    here: str | None


@operation(ListProjects, "reads")
async def list_projects(env: Env, request: ListProjects) -> Outcome[Projects, StoreProblem]:
    """List the projects that have notes, by name.

    $ threadnote projects
    """
    repository = env.repository

    def page(tx: Transaction) -> Projects:
        names = tx.notes.project_names(request.after, request.limit + 1)
        here = project_of(tx, None, repository)
        return Projects(
            names=tuple(names[: request.limit]),
            more=len(names) > request.limit,
            here=here if here and tx.notes.newest(Selection(projects=[here]), 1) else None,
        )

    return await env.store.read(page)
