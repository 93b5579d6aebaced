"""`POST /do/<name>`: carry out a button's action, and go back to its page."""

from typing import Any

from attrs import evolve
from starlette.exceptions import HTTPException
from starlette.responses import Response

from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.loosening import loosen
from threadnote.pure.outcome import Failure, Problem, invalid
from threadnote.pure.shape import fields_of
from threadnote.surfaces.web.actions import ACTIONS, Action, Arguments
from threadnote.surfaces.web.addresses import local
from threadnote.surfaces.web.notices import Notice
from threadnote.surfaces.web.refusals import OUTDATED, message_of, titled
from threadnote.surfaces.web.visit import Visit

# The fields that a person types into. All but the comment must have words if the form has them.
_REQUIRED_WORDS = ("text", "answer", "add_pitfalls", "path", "target")
_TYPED = (*_REQUIRED_WORDS, "comment")


async def act(visit: Visit) -> Response:
    """Run a button's action, then redirect to the form's `back`, or on success to its `then`."""
    if (action := ACTIONS.get(visit.subject)) is None:
        raise HTTPException(404)
    outcome = await _carry_out(visit, action)
    failed = isinstance(outcome, Failure)
    notice = Notice(message_of(outcome.failure()), "bad") if failed else outcome.unwrap()
    notice = evolve(notice, text=await titled(visit.env, notice.text))
    if notice.tone == "bad":
        typed = "\n".join(filter(str.strip, map(visit.given, _TYPED)))
        return visit.go(visit.back(), evolve(notice, typed=typed))
    taken = [each.name for each in fields_of(action.operation.request)]
    return visit.go(local(visit.form.get("then"), visit.back()), notice, saved=taken)


@fallible
async def _carry_out(ok: Ok[Problem], visit: Visit, action: Action[Any]) -> Notice:
    if not all(map(visit.given, action.version.fields)):
        ok(invalid("", OUTDATED))
    for each in fields_of(action.operation.request):
        is_required = each.name in _REQUIRED_WORDS and each.name in visit.form
        if is_required and not visit.given(each.name).strip():
            ok(invalid(each.name, "must not be empty"))
    arguments = ok(action.prepare(_arguments(visit, action)))
    return action.report(ok(await action.operation.run(visit.env, arguments)))


def _arguments(visit: Visit, action: Action[Any]) -> Arguments:
    """Build an action's arguments from its form, leaving out blank fields.

    `by_user` is always set, since anything decided on a page was decided by a person.
    """
    shapes = {each.name: each.shape for each in fields_of(action.operation.request)}
    arguments: Arguments = {
        name: loosen(shape, visit.all_given(name) if shape.item else visit.given(name))
        for name, shape in shapes.items()
        if visit.given(name).strip() and name != "cwd"
    }
    in_folder = action.in_folder or ("cwd" in shapes and "project" not in shapes)
    if "by_user" in shapes:
        arguments["by_user"] = True
    return arguments | ({"cwd": visit.cwd} if in_folder else {})
