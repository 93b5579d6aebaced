"""The interface to a language model that answers in JSON, and an OpenAI-compatible client."""

from typing import Any, NewType, Protocol, TypeAlias, TypeVar, cast

from attrs import frozen

from threadnote.effects.http import BadStatus, Http
from threadnote.effects.time import Time, TimedOut, within
from threadnote.pure.ai.problems import BadReply, ModelRaised
from threadnote.pure.ai.prompt import (
    Prompt,
    Reply,
    adapted,
    chat_request,
    content_of,
    read_reply,
    tokens_of,
)
from threadnote.pure.ai.provider import Provider
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.redaction import redact
from threadnote.pure.urls import is_loopback, shown_url

__all__ = ["ChatModel", "Model", "NoCompletion", "Prompt", "ask"]

T = TypeVar("T")

_BAD_REQUEST = 400
_LONGEST_ANSWER = 1 << 20
# Only a backstop: `ask` sets the deadline.
_LONGEST_WAIT = 3600.0


@frozen
class NoCompletion(Problem):
    """The endpoint answered in JSON, but is not a chat-completions API."""

    code = "no_completion"

    url: str

    @property
    def message(self) -> str:
        return f"{self.url} gave no chat completion. Check that it is an OpenAI-compatible API."


# What `complete` failed with. It is open-ended, since a program's own model may give any Problem.
CompletionProblem = NewType("CompletionProblem", Problem)
AskProblem: TypeAlias = CompletionProblem | ModelRaised | BadReply | TimedOut


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_local(self) -> bool:
        """Whether prompts stay on this machine. Only a local model is sent notes automatically."""

    @property
    def fingerprint(self) -> str:
        """An id that differs between models that might answer differently. It has no secret."""

    async def complete(self, prompt: Prompt[Any]) -> Outcome[str, Problem]:
        """Return the model's answer, unvalidated. Implementations must be cancellable."""


async def ask(
    model: Model, time: Time, prompt: Prompt[T], seconds: float
) -> Outcome[T, AskProblem]:
    """The model's answer, checked against the prompt's schema, or a failure within `seconds`."""

    async def complete() -> Outcome[str, CompletionProblem | ModelRaised]:
        try:
            return cast(Outcome[str, CompletionProblem], await model.complete(prompt))
        # A program's own model may wrap an SDK that raises. In the background, where notes are
        # enriched, that would close the client.
        except Exception as error:
            return Failure(ModelRaised(type(error).__name__))

    said = await within(time, seconds, complete)
    return said if isinstance(said, Failure) else read_reply(prompt, said.unwrap())


@frozen
class ChatModel:
    """A model behind an OpenAI-compatible chat endpoint.

    Redirects are not followed, since one could send a local prompt off this machine.
    """

    http: Http
    provider: Provider

    @property
    def name(self) -> str:
        return self.provider.model

    @property
    def is_local(self) -> bool:
        return is_loopback(self.provider.url)

    @property
    def fingerprint(self) -> str:
        return f"{self.name} at {shown_url(self.provider.url)}"

    async def complete(self, prompt: Prompt[Any]) -> Outcome[str, Problem]:
        answer = await self.reply_to(prompt)
        return answer if isinstance(answer, Failure) else Success(answer.unwrap().text)

    async def reply_to(self, prompt: Prompt[Any]) -> Outcome[Reply, Problem]:
        """The model's answer, with the tokens that the provider counted."""
        request = chat_request(self.name, prompt)
        answer = await self._send(request)
        # An endpoint reports one unsupported setting at a time, so adapt the request and retry.
        while isinstance(answer, Failure) and isinstance(refusal := answer.failure(), BadStatus):
            if refusal.status != _BAD_REQUEST or not (other := adapted(request, refusal.excerpt)):
                break
            answer = await self._send(request := other)
        return answer

    async def _send(self, request: dict[str, Any]) -> Outcome[Reply, Problem]:
        url, key = self.provider.chat_url, self.provider.key
        answer = await self.http.json(
            url,
            request,
            headers={"authorization": f"Bearer {key}"} if key else {},
            timeout=_LONGEST_WAIT,
            max_body=_LONGEST_ANSWER,
            follow_redirects=False,
        )
        match answer:
            case Failure(BadStatus(status=status, excerpt=said, retry_after=wait)):
                # Some providers quote the key that they refuse.
                said = redact(said.replace(key, "[key]") if key else said)[0]
                return Failure(BadStatus(url, status, said, wait))
            case Failure():
                return answer
            case Success(completion):
                if (content := content_of(completion)) is None:
                    return Failure(NoCompletion(shown_url(url)))
                return Success(Reply(content, tokens_of(completion)))
