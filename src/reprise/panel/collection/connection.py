"""One request through an official SDK, with whatever happens to it turned into a value."""

import asyncio
import json
import time
from contextlib import suppress
from importlib import import_module
from operator import attrgetter
from typing import Any

import httpx2

from reprise.panel.collection.adapters import ADAPTERS
from reprise.panel.collection.calls import Call, Outcome, Unsent, now
from reprise.panel.collection.endpoints import Endpoint

MAX_REPLY_BYTES = 2**25
_CONNECT_SECONDS = 10
_NO_KEY = "none"  # the SDKs insist on one
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and may well be a word in a reply

# Only these prove that no sample was drawn.
_NEVER_CONNECTED = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.PoolTimeout,
    httpx2.ProxyError,
    httpx2.UnsupportedProtocol,
)
_BUSY = (429, 529)
_REJECTED = (400, 413, 422)
_DENIED = (401, 402, 403, 404)


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._adapter = ADAPTERS[endpoint.api]
        self._key = endpoint.key() or _NO_KEY
        self._sdk = import_module(self._adapter.sdk)
        self._client = getattr(self._sdk, self._adapter.client)(
            api_key=self._key,
            base_url=endpoint.address,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=self._sdk.DefaultAsyncHttpxClient(
                follow_redirects=False,  # a redirect would send the request, and the key, again
                # An idle connection that the server has just closed would cost a slot.
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            ),
        )
        # Looked up now, since the SDKs import lazily and that would stall a claimed slot.
        resource = attrgetter(self._adapter.resource)(self._client)
        self._create = resource.with_streaming_response.create

    async def close(self) -> None:
        await self._client.close()

    async def send(self, call: Call) -> Outcome | Unsent:
        started, clock = now(), time.monotonic()
        body, headers = bytearray(), httpx2.Headers()
        fault: dict[str, str] = {}
        try:
            async with (
                asyncio.timeout(self._endpoint.deadline_seconds),
                self._create(**self._adapter.request(call)) as response,
            ):
                headers = response.headers
                await _receive(response, body)
        except TimeoutError:
            seconds = self._endpoint.deadline_seconds
            fault = {"status": "timeout", "detail": f"no whole reply within {seconds:g} s"}
        except self._sdk.APIStatusError as error:
            if error.status_code in _BUSY + _REJECTED + _DENIED:
                return self._unsent(error.response)
            body, headers = error.response.content, error.response.headers
            fault = {"status": "failed", "detail": f"HTTP {error.status_code}"}
        except Exception as error:  # whatever it was, the slot needs its outcome
            cause = error.__cause__ or error
            if isinstance(cause, _NEVER_CONNECTED):
                return Unsent("busy", f"{self._endpoint.address} cannot be reached")
            fault = {"status": "failed", "detail": f"the call broke off ({type(error).__name__})"}

        raw = self._without_key(bytes(body))
        request_id = headers.get("x-request-id") or headers.get("request-id") or ""
        return Outcome(
            **(fault or self._read(raw)),
            raw=raw,
            address=self._endpoint.address,
            request_id=self._without_key(request_id.encode()).decode() or None,
            started=started,
            latency_seconds=round(time.monotonic() - clock, 3),
        )

    def _read(self, raw: bytes) -> dict[str, Any]:
        try:
            reply = json.loads(raw)
            reading = self._adapter.read(reply)
            usage = {name: int(count) for name, count in reading.usage.items() if count is not None}
            text = reading.text.encode(errors="replace").decode()  # JSON can hold half a character
        except Exception:  # the bytes are kept, whatever shape they have
            return {"status": "failed", "detail": f"not a reply of the {self._endpoint.api} api"}
        price, counted = self._endpoint.price, {"input", "output"} <= usage.keys()
        return {
            "status": reading.status,
            "detail": "" if reading.status == "ok" else f"ended with {reading.ending!a:.40}",
            "text": text,
            "served_model": _line(str(reply.get("model") or "")) or None,
            "usage": usage,
            "cost": price.of(usage["input"], usage["output"]) if price and counted else None,
        }

    def _unsent(self, response: httpx2.Response) -> Unsent:
        code = response.status_code
        if code == 401:  # its message quotes part of the key
            name = self._endpoint.key_name
            why = f"the key in {name} was not accepted" if name else "it needs a key_variable"
            return Unsent("denied", f"HTTP 401: {why}")
        message = self._without_key(response.content).decode(errors="replace")
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            message = str(json.loads(message)["error"]["message"])
        detail = f"HTTP {code}: {_line(message)}"
        if code not in _BUSY:
            return Unsent("denied" if code in _DENIED else "rejected", detail)
        with suppress(ValueError):
            return Unsent("busy", detail, float(response.headers.get("retry-after", 0)))
        return Unsent("busy", detail)

    def _without_key(self, data: bytes) -> bytes:
        secret = len(self._key) >= _SHORTEST_SECRET
        return data.replace(self._key.encode(), b"[key]") if secret else data


async def _receive(response: Any, body: bytearray) -> None:
    """Piece by piece, so that a reply which breaks off is kept as far as it came."""
    async for piece in response.iter_bytes():
        body += piece
        if len(body) > MAX_REPLY_BYTES:
            raise OverflowError


def _line(text: str) -> str:
    """A server's words, made fit for a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:300]).strip()
