"""The folder in a home that holds local AI: its settings, its token, its switch and its models."""

import json
import re
from pathlib import Path
from typing import Protocol, TypeAlias

from attrs import field, frozen

from threadnote.effects.env import AI_ENABLED_FILE
from threadnote.effects.files import FileMissing, FileProblem, Files
from threadnote.effects.needs import HasFiles, HasSettings
from threadnote.pure.ai.installation import Installation, read_installation
from threadnote.pure.ai.problems import Misconfigured, NotInstalled
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success

FolderProblem: TypeAlias = NotInstalled | Misconfigured | FileProblem

_LARGEST_FILE = 1 << 20


class HasFolder(HasFiles, HasSettings, Protocol): ...


@frozen
class ServiceConnection:
    """The settings and token needed to connect to the local service."""

    installation: Installation
    token: str = field(repr=False)


@frozen
class Folder:
    files: Files
    home: Path

    @classmethod
    def of(cls, env: HasFolder) -> "Folder":
        return cls(env.files, env.settings.home)

    @property
    def switch(self) -> Path:
        """The path of the empty marker file that exists while AI is enabled.

        It lets a recall tell that AI is off without reading anything.
        """
        return self.home / AI_ENABLED_FILE

    @property
    def path(self) -> Path:
        return self.switch.parent

    @property
    def settings(self) -> Path:
        return self.path / "local-ai.json"

    @property
    def token_file(self) -> Path:
        return self.path / "token"

    @property
    def models(self) -> Path:
        return self.path / "models"

    async def installation(self) -> Outcome[Installation | None, Misconfigured | FileProblem]:
        read = await self.files.read_bytes(self.settings, _LARGEST_FILE)
        if isinstance(read, Failure):
            return Success(None) if isinstance(read.failure(), FileMissing) else read
        if isinstance(found := read_installation(read.unwrap()), Failure):
            advice = (
                "Run `threadnote local-ai uninstall`, which keeps the models, and install again"
            )
            return Failure(Misconfigured(str(self.settings), f"{found.failure()}. {advice}"))
        return Success(found.unwrap())

    async def token(self) -> str | None:
        text = (await self.files.read_bytes(self.token_file, _LARGEST_FILE)).value_or(b"").strip()
        return text.decode() if re.fullmatch(rb"[0-9a-f]{64}", text) else None

    @fallible
    async def required(self, ok: Ok[FolderProblem]) -> ServiceConnection:
        if (installation := ok(await self.installation())) is None:
            ok.fail(NotInstalled())
        if (token := await self.token()) is None:
            reason = "is missing or damaged. Run `threadnote repair`"
            ok.fail(Misconfigured(str(self.token_file), reason))
        return ServiceConnection(installation, token)

    async def is_enabled(self) -> bool:
        return isinstance(await self.files.stat(self.switch), Success)

    async def set_enabled(self, enabled: bool) -> Outcome[None, FileProblem]:
        return await (self._write(self.switch, "") if enabled else self.files.remove(self.switch))

    async def save(self, installation: Installation) -> Outcome[None, FileProblem]:
        return await self._write(self.settings, json.dumps(encode(installation), indent=2) + "\n")

    async def secure_token(self, spare: str) -> Outcome[None, FileProblem]:
        """Rewrite the token so that its file is private. If the token is lost, write `spare`."""
        return await self._write(self.token_file, f"{await self.token() or spare}\n")

    @fallible
    async def _write(self, ok: Ok[FileProblem], path: Path, text: str) -> None:
        ok(await self.files.make_folder(self.path))
        ok(await self.files.write_bytes(path, text.encode()))
