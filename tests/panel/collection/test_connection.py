import asyncio
import json
import logging

import pytest

from reprise.errors import RepriseError
from reprise.evidence.declarations import check
from reprise.panel.collection.calls import Call, Unsent
from reprise.panel.collection.connection import Connection
from reprise.panel.collection.endpoints import Endpoint
from tests.panel.collection.making import KEY, PRICE, endpoint
from tests.panel.collection.server import SECRET, Answer, Provider

APIS = ("responses", "messages", "chat")
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
TURN = [{"role": "user", "content": "Hello"}]
NAMED = {"name": "reply", "strict": True, "schema": SCHEMA}


def send(target, schema=None):
    async def once():
        connection = Connection(target)
        try:
            return await connection.send(Call("slot", "system", "maker", target, "Hello", schema))
        finally:
            await connection.close()

    return asyncio.run(once())


@pytest.mark.parametrize(
    ("api", "settings", "expected"),
    [
        (
            "responses",
            {"effort": "high", "verbosity": "low"},
            {
                "input": "Hello",
                "max_output_tokens": 99,
                "store": False,
                "reasoning": {"effort": "high"},
                "text": {"format": {"type": "json_schema"} | NAMED, "verbosity": "low"},
            },
        ),
        (
            "messages",
            {"effort": "high"},
            {
                "messages": TURN,
                "max_tokens": 99,
                "thinking": {"type": "adaptive"},
                "output_config": {
                    "effort": "high",
                    "format": {"type": "json_schema", "schema": SCHEMA},
                },
            },
        ),
        (
            "chat",
            {"temperature": 0},
            {
                "messages": TURN,
                "max_tokens": 99,
                "temperature": 0,
                "response_format": {"type": "json_schema", "json_schema": NAMED},
            },
        ),
        ("chat", {"structured": False}, {"messages": TURN, "max_tokens": 99}),
    ],
)
def test_a_request_holds_what_was_declared_and_nothing_else(provider, api, settings, expected):
    send(endpoint(provider, api, max_output_tokens=99, **settings), SCHEMA)
    assert [request.body for request in provider.requests] == [{"model": "m"} | expected]


@pytest.mark.parametrize("api", APIS)
def test_a_success_records_what_was_served(provider, api):
    outcome = send(endpoint(provider, api, price=PRICE, max_output_tokens=64_000))
    assert (outcome.status, outcome.text, outcome.served_model) == ("ok", SECRET, "m-2027")
    assert (outcome.request_id, outcome.usage) == ("req-0", {"input": 100, "output": 20})
    assert outcome.cost == pytest.approx(0.2)
    assert json.loads(outcome.raw)["id"] == "reply"
    assert outcome.latency_seconds > 0


def choice(ending, **message):
    return {"choices": [{"finish_reason": ending, "message": message}]}


@pytest.mark.parametrize(
    ("api", "changes", "status"),
    [
        (
            "responses",
            {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
            "truncated",
        ),
        (
            "responses",
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
            "refused",
        ),
        (
            "responses",
            {"output": [{"type": "message", "content": [{"type": "refusal"}]}]},
            "refused",
        ),
        ("responses", {"status": "failed"}, "failed"),
        ("responses", {"status": "queued"}, "failed"),
        ("messages", {"stop_reason": "max_tokens"}, "truncated"),
        ("messages", {"stop_reason": "refusal"}, "refused"),
        ("messages", {"stop_reason": None}, "failed"),
        ("messages", {"stop_reason": "schema_enforcement_failed"}, "failed"),
        ("chat", choice("length", content="{"), "truncated"),
        ("chat", choice("stop", refusal="No."), "refused"),
        ("chat", choice("tool_calls"), "failed"),
        ("chat", choice("stop", content=[1]), "failed"),
        ("chat", {"choices": []}, "failed"),
    ],
)
def test_only_an_explicit_success_is_one(provider, api, changes, status):
    provider.script = lambda _: Answer(changes=changes)
    outcome = send(endpoint(provider, api))
    assert outcome.status == status
    assert json.loads(outcome.raw).items() >= changes.items()


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("answer", "status", "kept"),
    [
        (Answer(500), "failed", b'{"error"'),
        (Answer(503, headers={"x-should-retry": "true"}), "failed", b'{"error"'),
        (Answer(307, headers={"location": "/again"}), "failed", b'{"error"'),
        (Answer(fault="drop"), "failed", b""),
        (Answer(fault="cut"), "failed", b'{"id"'),
        (Answer(body=b"<html>\xff"), "failed", b"<html>\xff"),
        (Answer(delay=60), "timeout", b""),
        (Answer(fault="drip"), "timeout", b"{"),
    ],
)
def test_a_fault_is_one_request_and_keeps_what_arrived(provider, api, answer, status, kept):
    provider.script = lambda _: answer
    outcome = send(endpoint(provider, api, deadline_seconds=1.5 if status == "timeout" else 60))
    assert (outcome.status, len(provider.requests)) == (status, 1)
    assert outcome.raw.startswith(kept)
    assert SECRET not in outcome.detail


@pytest.mark.parametrize("api", APIS[:2])
@pytest.mark.parametrize(
    ("code", "cause"), [(429, "busy"), (529, "busy"), (400, "rejected"), (404, "denied")]
)
def test_some_refusals_prove_that_nothing_was_sampled(provider, api, code, cause):
    provider.script = lambda _: Answer(code, "Not\x1b now", headers={"retry-after": "7"})
    wait = 7 if cause == "busy" else 0
    assert send(endpoint(provider, api)) == Unsent(cause, f"HTTP {code}: Not  now", wait)
    assert len(provider.requests) == 1


@pytest.mark.parametrize("api", APIS)
def test_a_server_that_is_down_has_sampled_nothing(api):
    with Provider() as stopped:
        target = endpoint(stopped, api)
    assert send(target) == Unsent("busy", f"{target.base_url} cannot be reached")


@pytest.mark.parametrize("api", APIS[:2])
@pytest.mark.parametrize("code", [200, 400, 401, 500])
def test_a_key_that_the_server_echoes_is_kept_nowhere(provider, monkeypatch, caplog, api, code):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    provider.script = lambda _: Answer(code, f"You sent {KEY}")
    result = send(endpoint(provider, api, key_variable="MY_KEY"))
    assert KEY in str(provider.requests[0].headers)
    assert KEY not in repr(result) + caplog.text


@pytest.mark.parametrize(("api", "name"), [("responses", "OPENAI"), ("messages", "ANTHROPIC")])
def test_the_usual_key_goes_to_no_address_that_a_study_declares(provider, monkeypatch, api, name):
    monkeypatch.setenv(f"{name}_API_KEY", KEY)
    send(endpoint(provider, api))
    send(Endpoint(api=api, model="m"))
    assert [KEY in str(request.headers) for request in provider.requests] == [False, True]


def test_half_a_character_does_not_lose_the_reply(provider):
    provider.script = lambda _: Answer(text="é \ud83c")
    assert json.loads(send(endpoint(provider)).model_dump_json())["text"] == "é ?"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"api": "chat"}, "needs a base_url"),
        ({"base_url": "127.0.0.1:8080"}, "must begin with http"),
        ({"base_url": f"http://me:{KEY}@127.0.0.1"}, "no login"),
        ({"key_variable": KEY}, "never the key"),
        ({"api": "messages", "temperature": 1}, "no temperature"),
        ({"concurency": 2}, "Did you mean 'concurrency'"),
    ],
)
def test_a_wrong_endpoint_is_explained(settings, message):
    with pytest.raises(RepriseError, match=message) as caught:
        check({"api": "responses", "model": "m"} | settings, Endpoint, "study.yaml")
    assert KEY not in str(caught.value)
