"""Short refs: the start of an id, or a topic, wherever a request names a note.

They become whole ids before the handler runs, so every look-up below this one is exact.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.shape import fields_of, shape_of

_EXACT = re.compile(r"\s*(tn_[0-9a-f]{16}\s*$|(threadnote|viking)://)")
# Without `tn_` it takes more digits, or a mistyped topic such as 2024 could name some note.
_ID_START = re.compile(r"tn_[0-9a-f]{4,}|[0-9a-f]{6,}")
_MOST_NAMED = 5


@fallible
async def with_whole_refs(
    ok: Ok[Invalid | StoreProblem], env: Env, request: Any, cwd: Path | None, *, reads: bool
) -> Any:
    """Replace short refs with whole ids, in the request fields whose Spec has `names_note`."""
    for name, many in _naming_notes(request.__class__):
        if value := getattr(request, name):
            refs = value if many else [value]
            ids = [ok(await whole_ref(env, request, name, it, cwd, reads=reads)) for it in refs]
            request = evolve(request, **{name: tuple(ids) if many else ids[0]})
    return request


@cache
def _naming_notes(request: type) -> list[tuple[str, bool]]:
    """List a request class's fields that name notes, each with whether it is a list."""
    return [
        (name, shape.item is not None)
        for name, shape, *_ in fields_of(request)
        if (shape if shape.item is None else shape_of(shape.item)).spec.names_note
    ]


async def whole_ref(
    env: Env, request: object, field: str, ref: str, cwd: Path | None = None, *, reads: bool
) -> Outcome[str, Invalid | StoreProblem]:
    """The id that a short ref stands for. Any other ref is left for the handler to look up."""
    if _EXACT.match(ref) or "\0" in ref:
        return Success(ref)
    project = getattr(request, "project", None)
    repository = env.repository or env.at(cwd).repository
    return flattened(
        await env.store.read(
            lambda tx: _whole(tx, field, ref, project_of(tx, project, repository), reads)
        )
    )


def _whole(
    tx: Transaction, field: str, ref: str, project: str | None, reads: bool
) -> Outcome[str, Invalid]:
    if tx.notes.find(ref):
        return Success(ref)
    short, most = tidy_name(ref), _MOST_NAMED + 1
    found = []
    if _ID_START.fullmatch(short):
        found = tx.notes.with_id_start("tn_" + short.removeprefix("tn_"), most)
    here = Selection(projects=[project, None] if project else None)
    found += [each for each in tx.notes.on_topic(short, here, most) if each not in found]
    if not found and project:
        found = tx.notes.on_topic(short, Selection(), most)
        if found and not reads:
            return _refused(field, f"{short!r} is a topic only outside {project}", found)
    if len(found) > 1:
        return _refused(field, f"{short!r} could be more than one note", found)
    return Success(found[0].id if found else ref)


def _refused(field: str, why: str, notes: list[Note]) -> Outcome[str, Invalid]:
    rows = [f"  {it.id}  {it.project or '(global)'}  {it.title}" for it in notes[:_MOST_NAMED]]
    more = ["  and more"] if notes[_MOST_NAMED:] else []
    return invalid(field, "\n".join([f"{why}. Give an id:", *rows, *more]))
