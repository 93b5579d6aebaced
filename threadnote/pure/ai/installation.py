"""What is installed for local AI, and how its service shows that it is ours."""

import hmac
import json
from pathlib import Path
from typing import Annotated

from attrs import evolve, frozen

from threadnote.pure.decoding import decode
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.shape import Spec

DEFAULT_PORT = 1934
FORMAT = 1


@frozen(kw_only=True)
class Download:
    """A model file to download, with its expected size and checksum."""

    url: str
    size: int
    sha256: str


PINNED = "gemma-4-e4b-it-q4"


def pinned_download(hub: str | None = None) -> Download:
    return Download(
        url=f"{(hub or 'https://huggingface.co').rstrip('/')}/ggml-org/gemma-4-E4B-it-GGUF/resolve/"
        "06f24bb269339b2a19a5167199b81e89ef813c10/gemma-4-E4B-it-Q4_0.gguf",
        size=4_590_807_392,
        sha256="a555b900214b477d8880e7832e0b8925e139b0159640036b09fe472b6f2097f2",
    )


@frozen(kw_only=True)
class ModelFile:
    """A GGUF file that had this size and checksum when it was installed."""

    name: str
    path: Path
    size: int
    sha256: str


@frozen(kw_only=True)
class Installation:
    """The content of local-ai.json."""

    version: int = FORMAT
    model: str
    models: tuple[ModelFile, ...]
    llama_server: str
    port: Annotated[int, Spec(minimum=1, maximum=65535)] = DEFAULT_PORT

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def active(self) -> ModelFile:
        return next(each for each in self.models if each.name == self.model)

    def named(self, name: str) -> ModelFile | None:
        return next((each for each in self.models if each.name == name), None)

    def using(self, file: ModelFile) -> "Installation":
        models = {each.name: each for each in (*self.models, file)}
        return evolve(self, model=file.name, models=tuple(models.values()))


def read_installation(data: bytes) -> Outcome[Installation, str]:
    """Parse local-ai.json. A failure says what is wrong with the file."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return Failure("is not JSON")
    if isinstance(document, dict) and document.get("version", FORMAT) != FORMAT:
        return Failure("was written by another version of threadnote")
    decoded = decode(Installation, document)
    if isinstance(decoded, Failure):
        return Failure(f"is damaged ({decoded.failure()})")
    found = decoded.unwrap()
    return Success(found) if found.named(found.model) else Failure("does not list its own model")


@frozen(kw_only=True)
class Identity:
    """What the service says of itself to a caller that has the token."""

    launch: str
    pid: int
    model: str
    path: str


def proof(token: str, challenge: str, port: int) -> str:
    """Compute the HMAC that answers a challenge and proves knowledge of the token.

    It covers the port, so a proof relayed from another port is invalid.
    """
    message = f"threadnote local-ai {port} {challenge}"
    return hmac.new(token.encode(), message.encode(errors="replace"), "sha256").hexdigest()
