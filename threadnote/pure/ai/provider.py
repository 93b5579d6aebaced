"""An OpenAI-compatible endpoint, as the THREADNOTE_EFFECT_AI variables describe it."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from attrs import field, frozen

from threadnote.pure.ai.problems import Misconfigured
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.urls import host_of

SWITCH = "THREADNOTE_EFFECT_AI"
MODEL, KEY, URL = f"{SWITCH}_MODEL", f"{SWITCH}_API_KEY", f"{SWITCH}_API_URL"
DEFAULT_URL = "https://api.openai.com/v1"


@frozen(kw_only=True)
class Provider:
    url: str = field(repr=False)
    model: str
    key: str | None = field(default=None, repr=False)

    @property
    def chat_url(self) -> str:
        parts = urlsplit(self.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return parts._replace(path=f"{path}/chat/completions").geturl()


def provider_in(variables: Mapping[str, str]) -> Outcome[Provider | None, Misconfigured]:
    """Read the provider from the environment. None means that the installed model is used."""
    switch, model, key, url = (
        variables.get(name, "").strip() for name in (SWITCH, MODEL, KEY, URL)
    )
    if not switch:
        return Success(None)
    if switch.lower() not in ("1", "true", "yes", "on"):
        return Failure(Misconfigured(SWITCH, "must be 1 or 0"))
    if not (model or url or key):
        return Success(None)
    if not model:
        return Failure(Misconfigured(MODEL, "must name the model"))
    if host_of(url or DEFAULT_URL) is None:
        return Failure(Misconfigured(URL, "must be an http or https URL"))
    return Success(Provider(url=url or DEFAULT_URL, model=model, key=key or None))
