"""The three APIs: what to ask of each SDK, and how to read its reply.

Every request is one user message with no history, no tools and no fallback model.
A reply counts as `ok` only where the provider says that the model finished.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from reprise.panel.collection.calls import Call, Status
from reprise.panel.collection.endpoints import Api

Json = dict[str, Any]


class Reading(NamedTuple):
    status: Status
    ending: str  # the provider's word for why the model stopped
    text: str
    usage: dict[str, int | None]


class Adapter(NamedTuple):
    sdk: str
    client: str
    resource: str
    request: Callable[[Call], Json]
    read: Callable[[Json], Reading]


def _responses_request(call: Call) -> Json:
    endpoint, schema = call.endpoint, call.sent_schema
    form = schema and {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}
    return _given(
        model=endpoint.model,
        input=call.prompt,
        max_output_tokens=endpoint.max_output_tokens,
        store=False,
        temperature=endpoint.temperature,
        reasoning=_given(effort=endpoint.effort),
        text=_given(format=form, verbosity=endpoint.verbosity),
    )


def _read_responses(reply: Json) -> Reading:
    messages = [item for item in reply["output"] if item["type"] == "message"]
    parts = [part for message in messages for part in message["content"]]
    ending = _at(reply, "incomplete_details", "reason") or reply["status"]
    if any(part["type"] == "refusal" for part in parts):
        ending = "refusal"
    return Reading(
        _status(ending, "completed", ["max_output_tokens"]),
        ending,
        "".join(part["text"] for part in parts if part["type"] == "output_text"),
        {
            "input": _at(reply, "usage", "input_tokens"),
            "output": _at(reply, "usage", "output_tokens"),
            "cached": _at(reply, "usage", "input_tokens_details", "cached_tokens"),
            "reasoning": _at(reply, "usage", "output_tokens_details", "reasoning_tokens"),
        },
    )


def _messages_request(call: Call) -> Json:
    endpoint, schema = call.endpoint, call.sent_schema
    form = schema and {"type": "json_schema", "schema": schema}
    return _given(
        model=endpoint.model,
        messages=[{"role": "user", "content": call.prompt}],
        max_tokens=endpoint.max_output_tokens,
        thinking=endpoint.effort and {"type": "adaptive"},
        output_config=_given(effort=endpoint.effort, format=form),
    )


def _read_messages(reply: Json) -> Reading:
    # Unlike the other two, this API leaves cached tokens out of its count of input.
    fresh = _at(reply, "usage", "input_tokens")
    cached = _at(reply, "usage", "cache_read_input_tokens")
    stored = _at(reply, "usage", "cache_creation_input_tokens")
    return Reading(
        _status(reply["stop_reason"], "end_turn", ["max_tokens", "model_context_window_exceeded"]),
        reply["stop_reason"],
        "".join(block["text"] for block in reply["content"] if block["type"] == "text"),
        {
            "input": None if fresh is None else fresh + (cached or 0) + (stored or 0),
            "output": _at(reply, "usage", "output_tokens"),
            "cached": cached,
            "reasoning": _at(reply, "usage", "output_tokens_details", "thinking_tokens"),
        },
    )


def _chat_request(call: Call) -> Json:
    endpoint, schema = call.endpoint, call.sent_schema
    form = {"name": "reply", "strict": True, "schema": schema}
    return _given(
        model=endpoint.model,
        messages=[{"role": "user", "content": call.prompt}],
        max_tokens=endpoint.max_output_tokens,  # local servers do not all know the newer name
        temperature=endpoint.temperature,
        reasoning_effort=endpoint.effort,
        response_format=schema and {"type": "json_schema", "json_schema": form},
    )


def _read_chat(reply: Json) -> Reading:
    choice = reply["choices"][0]
    ending = "refusal" if _at(choice, "message", "refusal") else choice["finish_reason"]
    return Reading(
        _status(ending, "stop", ["length"]),
        ending,
        _at(choice, "message", "content") or "",
        {
            "input": _at(reply, "usage", "prompt_tokens"),
            "output": _at(reply, "usage", "completion_tokens"),
            "cached": _at(reply, "usage", "prompt_tokens_details", "cached_tokens"),
            "reasoning": _at(reply, "usage", "completion_tokens_details", "reasoning_tokens"),
        },
    )


ADAPTERS: dict[Api, Adapter] = {
    "responses": Adapter("openai", "AsyncOpenAI", "responses", _responses_request, _read_responses),
    "messages": Adapter(
        "anthropic", "AsyncAnthropic", "messages", _messages_request, _read_messages
    ),
    "chat": Adapter("openai", "AsyncOpenAI", "chat.completions", _chat_request, _read_chat),
}


def _status(ending: str, success: str, cut_short: list[str]) -> Status:
    if ending == success:
        return "ok"
    if ending in cut_short:
        return "truncated"
    return "refused" if ending in ("refusal", "content_filter") else "failed"


def _given(**values: Any) -> Json:
    return {name: value for name, value in values.items() if value not in (None, {})}


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = (value or {}).get(name)
    return value
