"""What programs may rely on, as lines of `subject: promise promise ...`.

`python -m tests.compatibility.surface` adds new promises to the checked-in list. It never takes
one away, so a break can only be made by editing that list by hand.
"""

import inspect
import tempfile
from importlib import import_module
from pathlib import Path

import click
import trio

import threadnote
from threadnote.operations.catalog import LISTED
from threadnote.pure.schema import schema_of
from threadnote.pure.shape import fields_of
from threadnote.surfaces.cli.root import root
from threadnote.surfaces.mcp.tool import Connection
from threadnote.surfaces.mcp.toolsets import NAMES, load_toolsets
from threadnote.surfaces.web.api import api_routes
from threadnote.surfaces.web.live import live_routes

PROMISES = Path(__file__).with_name("promises.txt")
MODULES = [
    "threadnote",
    "threadnote.effects",
    "threadnote.problems",
    "threadnote.results",
    "threadnote.workflow",
    "threadnote.integrations.langgraph",
    "threadnote.integrations.tools",
    "threadnote.testing",
    "threadnote.testing.contracts",
    "threadnote.testing.fixtures",
    "threadnote.testing.machine",
    "threadnote.testing.strategies",
]


def of_schema(schema, path=""):
    """A promise for each field, its type and each of its choices. Adding any breaks nothing."""
    kinds = schema.get("type", "any")
    if "enum" in schema:
        yield from (f"{path}={choice}" for choice in schema["enum"] if choice is not None)
    elif "properties" in schema:
        for name, inner in schema["properties"].items():
            yield from of_schema(inner, f"{path}.{name}".lstrip("."))
    elif schema.get("items"):
        yield from of_schema(schema["items"], f"{path}[]")
    else:
        yield f"{path}:{kinds if isinstance(kinds, str) else kinds[0]}"


def of_input(schema):
    # One promise for the whole set, since a new required argument is a break.
    return [*of_schema(schema), f"required({','.join(sorted(schema.get('required', ())))})"]


def of_callable(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    # A class with a Protocol among its bases seems to take anything, until it is first made.
    unnamed = ("self", "args", "kwargs") if inspect.isclass(function) else ("self",)
    named = [each for each in parameters if each.name not in unnamed]
    required = [p.name for p in named if p.default is p.empty and "VAR" not in p.kind.name]
    return [
        *(f"{n}:{p.name}" if "POSITIONAL" in p.kind.name else p.name for n, p in enumerate(named)),
        f"required({','.join(sorted(required))})",
    ]


def python_names():
    methods = {entry.attribute for entry in LISTED.values()}
    for module in map(import_module, MODULES):
        yield f"module {module.__name__}", module.__all__
        for name in module.__all__:
            value, subject = getattr(module, name), f"python {module.__name__}.{name}"
            if not getattr(value, "__module__", "").startswith("threadnote"):
                continue
            # Programs are given these and never make them, so they may gain required fields.
            given = module.__name__ == "threadnote.results" or name in ("Env", "Ok")
            if not (given or name.endswith("Client")):
                yield subject, of_callable(value)
            for member, code in vars(value).items() if inspect.isclass(value) else ():
                if not member.startswith("_") and member not in methods:
                    yield subject, [f".{member}"]
                    if inspect.isfunction(code):
                        yield f"{subject}.{member}", of_callable(code)


def operations():
    for entry in LISTED.values():
        request, result = entry.operation.request, entry.operation.result
        positional = [each.name for each in fields_of(request) if each.positional]
        places = [f"{place}:{name}" for place, name in enumerate(positional)]
        yield f"method {entry.attribute}", [*places, *of_input(schema_of(request))]
        yield f"result {entry.attribute}", of_schema(schema_of(result))


def commands(command=root, words=("threadnote",)):
    options = [each for each in command.params if isinstance(each, click.Option)]
    flags = [flag for option in options for flag in option.opts + option.secondary_opts]
    yield f"command {' '.join(words)}", flags
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*words, name))


async def served():
    with tempfile.TemporaryDirectory() as home:
        async with threadnote.open(home) as tn:
            routes = [*api_routes(tn.env, None), *live_routes(tn.env, None)]
            found = [(f"route {each.path}", sorted(each.methods - {"HEAD"})) for each in routes]
            toolsets = await load_toolsets(NAMES, Connection(env=tn.env, id="promises"))
    for name, toolset in zip(NAMES, toolsets, strict=True):
        found.append(
            (f"toolset {name}", [*(tool.name for tool in toolset.tools), *toolset.aliases])
        )
        for tool in toolset.tools:
            found.append((f"tool {tool.name}", of_input(tool.input_schema)))
            found.append((f"reply {tool.name}", list(of_schema(tool.output_schema))))
    return found


def merged(lines):
    subjects = {}
    for subject, promises in lines:
        subjects.setdefault(subject, {}).update(dict.fromkeys(promises))
    return subjects


def present():
    return merged([*python_names(), *operations(), *commands(), *trio.run(served)])


def promised():
    lines = (line.partition(" = ") for line in PROMISES.read_text("utf-8").splitlines())
    return merged((subject.removesuffix(" ="), rest.split()) for subject, _, rest in lines)


def lacking(whole, part):
    """What `whole` has and `part` does not."""
    return [
        f"{subject} {promise}".rstrip()
        for subject, promises in whole.items()
        for promise in ([""] if subject not in part else promises.keys() - part[subject].keys())
    ]


if __name__ == "__main__":
    subjects = merged([*promised().items(), *present().items()])
    lines = (f"{subject} = {' '.join(each)}".rstrip() for subject, each in subjects.items())
    PROMISES.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")
