"""The chat-completions client."""

import json

import pytest

from tests.support.models import completion, serving
from threadnote.effects.http_live import LiveHttp
from threadnote.effects.model import ChatModel, ask
from threadnote.pure.ai.provider import Provider
from threadnote.pure.ai.rewrites import RewritesReply, rewriting_prompt
from threadnote.testing import FakeHttp

URL = "https://models.example/v1"
PROMPT = rewriting_prompt({"query": "ship", "project": None}, (), 2)


@pytest.fixture
def http():
    return FakeHttp()


@pytest.mark.parametrize("url", [URL, f"{URL}/", f"{URL}/chat/completions"])
async def test_it_asks_for_a_strict_schema_and_samples_deterministically(http, clock, url):
    http.on(URL, json=completion('```json\n{"queries": ["deploy"]}\n```'))
    reply = await ask(ChatModel(http, Provider(url=url, model="m")), clock, PROMPT, 5)
    assert reply.unwrap() == RewritesReply(("deploy",))
    [sent] = http.requests
    assert sent.url == f"{URL}/chat/completions" and "authorization" not in sent.headers
    body = json.loads(sent.body)
    schema = body["response_format"]["json_schema"]["schema"]
    assert (body["model"], body["temperature"]) == ("m", 0)
    assert "seed" not in body
    assert (schema["required"], schema["additionalProperties"]) == (["queries"], False)


async def test_the_key_appears_in_no_failure(http, clock):
    http.on(URL, status=401, text="The key hunter2 is wrong")
    model = ChatModel(http, Provider(url=URL, model="m", key="hunter2"))
    failure = (await ask(model, clock, PROMPT, 5)).failure()
    assert "401" in failure.message
    assert "hunter2" not in f"{failure.message} {model.provider} {model.fingerprint}"


async def test_settings_that_a_model_refuses_are_left_out():
    def script(request):
        body = json.loads(request.body)
        if refused := next((it for it in ("max_tokens", "temperature") if it in body), None):
            return 400, {"error": {"message": f"Unsupported parameter: '{refused}'"}}
        return 200, completion({"queries": [str(body["max_completion_tokens"] > 0)]})

    with serving(script) as server:
        reply = await ChatModel(LiveHttp(), Provider(url=server.url, model="m")).complete(PROMPT)
    assert "True" in reply.unwrap()


async def test_a_refusal_keeps_the_wait_that_the_provider_asks_for(http):
    http.on(URL, status=429, text="Slow down", headers={"retry-after": "7"})
    failure = (await ChatModel(http, Provider(url=URL, model="m")).complete(PROMPT)).failure()
    assert (failure.status, failure.retry_after) == (429, 7)
