"""Tools and toolsets, free of any transport, so that they load without the MCP SDK."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import attrs
from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.operations.operation import Operation
from threadnote.pure.decoding import decode
from threadnote.pure.encoding import encode, to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.loosening import is_placeholder, loosen
from threadnote.pure.outcome import Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.schema import Schema, field_schema, object_schema
from threadnote.pure.shape import Field, Spec, fields_of
from threadnote.surfaces.mcp.opening import Listing
from threadnote.surfaces.presenters import text_for_agent

T = TypeVar("T")

# Tools whose names start like this reach a team's repository or a web page.
_REACHING_OUT = ("share_", "install_shared", "add_resource")


@frozen(kw_only=True)
class Connection:
    """One agent's conversation with the server. `id` is unique among those on the same home.

    With `in_text`, replies carry only their text and no structured content. `ask_user` puts a
    question of yes or no to the person, in the client's own prompt, and gives None for no answer.
    """

    env: Env
    id: str
    cwd: Path | None = None
    options: Mapping[str, Any] = field(factory=dict)
    in_text: bool = False
    ask_user: Callable[[str], Awaitable[bool | None]] | None = None


@frozen
class Reply:
    """A tool's answer: `text` for the model to read, and `data` as the structured content.

    On a connection that sends only text, `short` is sent instead of `text` if there is one.
    """

    text: str
    data: Mapping[str, Any]
    short: str = ""


Handler: TypeAlias = Callable[[Connection, Any], Awaitable[Outcome[Reply, Problem]]]


@frozen(kw_only=True)
class Tool:
    """A tool that an agent can call.

    `arguments` is a record whose fields are the tool's arguments, in the tool's own spelling.
    Those in `unlisted` are accepted but left out of the schema, which costs tokens in every
    session. Those in `ignored` are dropped. `spellings` maps an argument's other names to its own.
    `outputs` gives the JSON type of each field of a reply's data. `supply` gives arguments for a
    call that has left them out.
    """

    name: str
    description: str
    arguments: type
    handle: Handler
    outputs: Mapping[str, Any]
    read_only: bool = False
    destructive: bool = False
    open_world: bool = False
    always_loaded: bool = False
    by_project: bool = False
    supply: Callable[[Connection, Mapping[str, Any]], Awaitable[Mapping[str, Any]]] | None = None
    unlisted: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    spellings: Mapping[str, str] = field(factory=dict)

    @property
    def input_schema(self) -> Schema:
        listed = [each for each in fields_of(self.arguments) if each.name not in self.unlisted]
        return _brief(object_schema(listed))

    @property
    def output_schema(self) -> Schema:
        properties: dict[str, Any] = {
            name: {"type": kind} | ({"items": {}} if "array" in kind else {})
            for name, kind in self.outputs.items()
        }
        return {"type": "object", "properties": properties}

    def meant(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """Rename arguments to the tool's own names, and drop those that stand for "no value"."""
        fields = {each.name: each for each in fields_of(self.arguments)}
        named = ((self.spellings.get(k, k), v) for k, v in sent.items() if v is not None)
        named = ((k, v) for k, v in named if k not in self.ignored)
        return {k: v for k, v in named if k not in fields or not is_placeholder(fields[k], v)}

    @fallible
    async def call(self, ok: Ok[Problem], connection: Connection, sent: Mapping[str, Any]) -> Reply:
        """Call the tool, after repairing loosely written arguments and decoding them strictly."""
        shapes = {each.name: each.shape for each in fields_of(self.arguments)}
        named = _with_whole_folders(self.meant(sent), connection.cwd)
        if self.supply:
            named = {**await self.supply(connection, named), **named}
        repaired = {k: loosen(shapes[k], v) if k in shapes else v for k, v in named.items()}
        arguments: Outcome[Any, Invalid] = decode(self.arguments, repaired)
        return ok(await self.handle(connection, ok(arguments)))


def _with_whole_folders(sent: dict[str, Any], cwd: Path | None) -> dict[str, Any]:
    """Resolve a relative working folder against `cwd`, which may not be the process's own."""
    named = {name: sent[name] for name in ("callerCwd", "cwd") if isinstance(sent.get(name), str)}
    return sent | {k: str(cwd / v) for k, v in named.items() if cwd and not v.startswith("~")}


@frozen
class Resource:
    uri: str
    name: str
    description: str = ""


@frozen(kw_only=True)
class Resources:
    """The resources that a toolset offers.

    `templates` have URIs with `{placeholders}`. `read` gives None for an unknown URI.
    """

    fixed: Sequence[Resource]
    templates: Sequence[Resource]
    read: Callable[[str], Awaitable[Outcome[str | None, Problem]]]


@frozen(kw_only=True)
class Toolset:
    """What a connection is offered. `aliases` are unlisted names that its tools answer to."""

    tools: Sequence[Tool]
    instructions: str = ""
    aliases: Mapping[str, str] = field(factory=dict)
    resources: Resources | None = None

    def find(self, name: str) -> Outcome[Tool, Invalid]:
        wanted = self.aliases.get(name, name)
        if tool := next((each for each in self.tools if each.name == wanted), None):
            return Success(tool)
        known = ", ".join(each.name for each in self.tools)
        return invalid("", f"No tool {name!r:.80}; there are {known}.")


def combined(toolsets: Sequence[Toolset]) -> Toolset:
    """Merge toolsets into one. Of two tools with the same name, the later wins."""
    tools = {tool.name: tool for toolset in toolsets for tool in toolset.tools}
    instructions = dict.fromkeys(each.instructions for each in toolsets if each.instructions)
    return Toolset(
        tools=tuple(tools.values()),
        instructions="\n\n".join(instructions),
        aliases={alias: name for each in toolsets for alias, name in each.aliases.items()},
    )


def listing_of(toolsets: Sequence[Toolset]) -> Listing:
    """Build the listing of instructions and tools that a server of these toolsets sends."""
    offered = combined(toolsets)
    return Listing(
        instructions=offered.instructions,
        tools=[_described(tool) for tool in offered.tools],
        has_resources=any(each.resources for each in toolsets),
    )


def _described(tool: Tool) -> dict[str, Any]:
    hints = {"readOnlyHint": True} if tool.read_only else {"destructiveHint": tool.destructive}
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "outputSchema": tool.output_schema,
        "annotations": {**hints, "openWorldHint": tool.open_world},
        **({"_meta": {"anthropic/alwaysLoad": True}} if tool.always_loaded else {}),
    }


def _brief(schema: Schema) -> Schema:
    """Drop nulls and limits: they cost context, and the decoder explains them if need be."""
    brief = {k: v for k, v in schema.items() if k not in ("maxLength", "maxItems", "minLength")}
    if brief.get("additionalProperties") is False:
        del brief["additionalProperties"]
    if isinstance(brief.get("type"), list):
        brief["type"] = brief["type"][0]
    if "enum" in brief:
        brief["enum"] = [choice for choice in brief["enum"] if choice is not None]
    if "items" in brief:
        brief["items"] = _brief(brief["items"])
    if "properties" in brief:
        brief["properties"] = {k: _brief(v) for k, v in brief["properties"].items()}
    return brief


@frozen
class Argument:
    """A request field exposed as a tool argument, with optional overrides."""

    field: str
    help: str = ""
    default: Any = None
    maximum: float | None = None


def outputs_of(result: type) -> dict[str, Any]:
    """The JSON type of each field of a result."""
    return {
        each.name: kind for each in fields_of(result) if (kind := field_schema(each).get("type"))
    }


def as_json(result: object) -> Reply:
    data = encode(result)
    return Reply(to_json(data), data)


def presented(
    subject: str, data: Callable[[Any], Mapping[str, Any]] = encode
) -> Callable[[Any], Reply]:
    """Make a reply function: the text comes from the presenter, and the fields from `data`."""
    return lambda result: Reply(text_for_agent(subject, result), data(result))


def forwarding(
    name: str,
    operation: Operation[..., Any, Any],
    description: str,
    arguments: Mapping[str, str | Argument],
    *,
    reply: Callable[[Any], Reply] = as_json,
    outputs: Mapping[str, Any] | None = None,
    destructive: bool = False,
    ignored: Mapping[str, type] | None = None,
    spellings: Mapping[str, str] | None = None,
) -> Tool:
    """Make a tool that calls one operation, with its own names for the arguments.

    `arguments` maps each listed argument to its request field. The request's other fields, and its
    own names for these, are accepted too. Without a `cwd`, the connection's is used. `ignored`
    arguments are accepted for compatibility with the tool that this one imitates, and do nothing.
    """
    # `by_user` is withheld, because an agent may not claim that the user wrote its text.
    fields = {it.name: it for it in fields_of(operation.request) if it.name != "by_user"}
    listed = {k: _argument(v) for k, v in arguments.items()}
    spelled = {argument.field: spelling for spelling, argument in listed.items()}
    unlisted = {each: Argument(each) for each in fields if each not in spelled.keys() | listed}
    every = {**listed, **unlisted}

    @fallible
    async def handle(ok: Ok[Problem], connection: Connection, sent: Any) -> Reply:
        values = {argument.field: getattr(sent, spelling) for spelling, argument in every.items()}
        if "cwd" in values:
            values["cwd"] = values["cwd"] or connection.cwd
        outcome = await operation.run(connection.env, values, connection.cwd)
        return reply(ok(respelled(outcome, spelled)))

    attributes = {k: _attribute(fields[argument.field], argument) for k, argument in every.items()}
    for each, kind in (ignored or {}).items():
        attributes[each] = attrs.field(default=None, type=cast(type, kind | None))
    return Tool(
        name=name,
        description=inspect.cleandoc(description),
        arguments=attrs.make_class(name.replace("-", "_"), attributes, frozen=True, kw_only=True),
        handle=handle,
        outputs=outputs_of(operation.result) if outputs is None else outputs,
        read_only=operation.access == "reads",
        destructive=destructive,
        open_world=operation.access == "executes" or name.startswith(_REACHING_OUT),
        unlisted=frozenset(unlisted),
        spellings={ours: theirs for ours, theirs in spelled.items() if ours not in listed}
        | dict(spellings or {}),
    )


def _argument(given: str | Argument) -> Argument:
    if isinstance(given, Argument):
        return given
    return Argument(given, "Working folder" if given == "cwd" else "")


def daily(tool: Tool) -> Tool:
    """Mark a tool as always loaded by the client, and as working on the current project."""
    return evolve(tool, always_loaded=True, by_project=True)


def same(*names: str) -> dict[str, str]:
    """Arguments that are named as their request fields are."""
    return {name: name for name in names}


def also_spelled(tool: Tool, **spellings: str) -> Tool:
    """The tool, accepting more names for its arguments."""
    return evolve(tool, spellings={**tool.spellings, **spellings})


def respelled(outcome: Outcome[T, Problem], spelled: Mapping[str, str]) -> Outcome[T, Problem]:
    """The outcome, with any bad fields named as the caller spelled them."""
    if not isinstance(outcome, Failure) or not isinstance(problem := outcome.failure(), Invalid):
        return outcome
    errors = (evolve(each, field=spelled.get(each.field, each.field)) for each in problem.errors)
    return Failure(Invalid(tuple(errors)))


def _attribute(source: Field, argument: Argument) -> Any:
    bare, optional, spec = source.shape
    narrowed = Spec(argument.help, minimum=spec.minimum, maximum=argument.maximum or spec.maximum)
    default = source.default if argument.default is None else argument.default
    annotation: Any = Annotated[bare | None if optional else bare, narrowed]
    return attrs.field(default=default, type=annotation)
