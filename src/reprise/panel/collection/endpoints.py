"""How to call a system, as its study declares it."""

from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from reprise.evidence.declarations import Declaration

Api = Literal["responses", "messages", "chat"]

# These change how a reply is fetched and paid for but not what it says, so a freeze leaves them.
OPERATIONAL = {"key_variable", "concurrency", "requests_per_minute", "deadline_seconds", "price"}
_USUAL_KEYS = {"responses": "OPENAI_API_KEY", "messages": "ANTHROPIC_API_KEY"}


class Price(Declaration):
    """Dollars per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Endpoint(Declaration):
    api: Api
    model: str = Field(min_length=1)
    base_url: str | None = None  # without it, the provider's own host
    max_output_tokens: int = Field(16_000, gt=0)  # reasoning included
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    verbosity: Literal["low", "medium", "high"] | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    structured: bool = True  # send the reply's JSON schema with the prompt

    key_variable: str | None = None  # the name of the environment variable that holds the key
    concurrency: int = Field(16, ge=1, le=256)  # a provider's systems share their lowest limits
    requests_per_minute: float | None = Field(None, gt=0)
    deadline_seconds: float = Field(1200, gt=0)
    price: Price | None = None

    @property
    def key_name(self) -> str | None:
        """A declared address gets no key unless the study names one for it."""
        return self.key_variable or (None if self.base_url else _USUAL_KEYS[self.api])

    def sampling(self) -> dict[str, Any]:
        """The settings that shape a reply, which a preflight tests and a freeze locks."""
        return self.model_dump(exclude=OPERATIONAL, exclude_defaults=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.base_url is not None:
            _check_address(self.base_url)
        elif self.api == "chat":
            raise ValueError("the chat api needs a base_url, such as http://127.0.0.1:8080/v1")
        if self.key_variable and not (
            self.key_variable.isidentifier() and self.key_variable.isupper()
        ):
            raise ValueError("key_variable is a variable's name, such as MY_API_KEY, never the key")
        if self.verbosity and self.api != "responses":
            raise ValueError("only the responses api takes a verbosity")
        if self.api == "messages" and self.temperature is not None:
            raise ValueError("the messages api takes no temperature")
        if self.api == "messages" and self.effort in ("none", "minimal"):
            raise ValueError("the messages api takes an effort from low to max")
        return self


def _check_address(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("base_url must begin with http:// or https:// and name a host")
    if parts.username or parts.password or parts.query:
        raise ValueError("base_url is published with the study, so it takes no login or query")
