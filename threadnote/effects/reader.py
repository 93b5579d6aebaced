"""Readers: the agents, models or commands that judge whether each case's text is still true."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from attrs import frozen

from threadnote.effects.command import Command, CommandFailed
from threadnote.effects.files import FileProblem, LiveFiles
from threadnote.effects.model import ChatModel, Model, ask
from threadnote.effects.time import Time
from threadnote.pure.ai.headless import (
    AGENTS,
    INSTRUCTIONS_FILE,
    AgentName,
    Call,
    documents_in,
    error_in,
    prompt_of,
)
from threadnote.pure.ai.prompt import Prompt, Reply
from threadnote.pure.ai.reading import SCHEMA, ReaderFailed, listed
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Outcome, Problem

__all__ = ["AgentReader", "CommandReader", "ModelReader", "Reader", "Reply"]

BATCH_SIZE = 8

_LONGEST_OUTPUT = 16 << 20
# Only a backstop: the caller sets the deadline.
_LONGEST_WAIT = 3600.0
_TOKENS_PER_VERDICT = 600
_KEEPS_ITS_TOOLS = "was sent nothing, since its tools could not be switched off. Try another."


class Reader(Protocol):
    @property
    def name(self) -> str:
        """The name that is stored with this reader's verdicts. It contains no secret."""

    @property
    def recipient(self) -> str:
        """A description, for the user, of where the cases are sent."""

    @property
    def batch_size(self) -> int:
        """The most cases in one request."""

    async def read(self, instructions: str, cases: Mapping[str, str]) -> Outcome[Reply, Problem]:
        """Send cases, keyed by id, and return the unvalidated JSON that the instructions ask for.

        Implementations must be cancellable.
        """


@frozen
class CommandReader:
    """A program that takes instructions and cases on stdin, and prints verdicts."""

    command: Command
    words: Sequence[str]
    cwd: Path | None = None
    batch_size: int = BATCH_SIZE

    @property
    def name(self) -> str:
        # Its arguments may hold a key.
        return Path(self.words[0]).name

    @property
    def recipient(self) -> str:
        return f"the program {self.name}"

    @fallible
    async def read(self, ok: Ok[Problem], instructions: str, cases: Mapping[str, str]) -> Reply:
        request = json.dumps({"instructions": instructions, "cases": listed(cases)})
        done = await self.command.run(
            self.words[0],
            *self.words[1:],
            cwd=self.cwd,
            stdin=request.encode(),
            timeout=_LONGEST_WAIT,
            max_output=_LONGEST_OUTPUT,
        )
        return Reply(ok(done).stdout)


@frozen
class _Verdicts:
    verdicts: Sequence[Any]


@frozen
class ModelReader:
    """A reader that asks the language model service."""

    model: Model
    time: Time

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def recipient(self) -> str:
        return f"{self.name}, on this machine" if self.model.is_local else self.model.fingerprint

    @property
    def batch_size(self) -> int:
        # A local model has a short context.
        return 1 if self.model.is_local else BATCH_SIZE

    @fallible
    async def read(self, ok: Ok[Problem], instructions: str, cases: Mapping[str, str]) -> Reply:
        prompt = Prompt(
            name="verdicts",
            instructions=instructions,
            data={"cases": listed(cases)},
            reply=_Verdicts,
            hints=SCHEMA["properties"],
            most_tokens=_TOKENS_PER_VERDICT * len(cases),
        )
        # Only a provider says how many tokens it counted.
        if isinstance(self.model, ChatModel):
            return ok(await self.model.reply_to(prompt))
        answered = ok(await ask(self.model, self.time, prompt, _LONGEST_WAIT))
        return Reply(json.dumps({"verdicts": answered.verdicts}))


@frozen
class AgentReader:
    """The user's own coding agent, run headless. With no `model`, it uses its usual one."""

    command: Command
    agent: AgentName
    model: str | None = None
    batch_size: int = BATCH_SIZE

    @property
    def name(self) -> str:
        return f"{self.agent} ({self.model})" if self.model else self.agent

    @property
    def recipient(self) -> str:
        return f"{AGENTS[self.agent].title}, and so to the provider that it is set up with"

    @fallible
    async def read(self, ok: Ok[Problem], instructions: str, cases: Mapping[str, str]) -> Reply:
        agent = AGENTS[self.agent]
        with TemporaryDirectory(prefix="threadnote-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            learnt = []
            for query in agent.queries:
                learnt += ok(await self._run(folder, Call(query)))
            call = agent.call(folder, learnt) or ok.fail(ReaderFailed(_KEEPS_ITS_TOOLS))
            texts = {path: json.dumps(document) for path, document in call.files.items()}
            ok(await _fill(folder, texts | {INSTRUCTIONS_FILE: instructions}))
            if self.model:
                call = call._replace(arguments=[*call.arguments, "--model", self.model])
            printed = ok(await self._run(folder, call, prompt_of(agent, instructions, cases)))
        return agent.reply(printed) or ok.fail(ReaderFailed("printed no answer."))

    @fallible
    async def _run(self, ok: Ok[Problem], folder: Path, call: Call, prompt: str = "") -> list[Any]:
        """The JSON documents that the agent prints."""
        done = ok(
            await self.command.run(
                # On Windows, npm installs a .cmd file, which only a search of PATH finds.
                shutil.which(self.agent) or self.agent,
                *call.arguments,
                cwd=folder,
                # OpenCode trusts PWD more than its real folder.
                env={"PWD": str(folder), **call.variables},
                stdin=prompt.encode(),
                timeout=_LONGEST_WAIT,
                max_output=_LONGEST_OUTPUT,
                check=False,
            )
        )
        printed = documents_in(done.stdout)
        if error := error_in(printed):
            ok.fail(ReaderFailed(f"failed: {opening(error, 500)}"))
        if done.status:
            ok.fail(CommandFailed(self.agent, done))
        return printed


@fallible
async def _fill(ok: Ok[FileProblem], folder: Path, texts: Mapping[str, str]) -> None:
    files = LiveFiles()
    for path, text in texts.items():
        ok(await files.make_folder((folder / path).parent))
        ok(await files.write_bytes(folder / path, text.encode()))
