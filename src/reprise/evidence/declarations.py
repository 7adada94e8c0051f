"""YAML files that users type, checked against a model, with errors that list what is accepted."""

import difflib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError, events

from reprise.errors import RepriseError
from reprise.evidence.files import read_within

MAX_MIB = 4
MAX_DEPTH = 32
MAX_VALUES = 300_000  # an alias counts as all that it stands for


class Declaration(BaseModel):
    """An immutable section that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        return with_known_keys(values, cls.model_fields)


Model = TypeVar("Model", bound=BaseModel)


def load(path: Path, model: type[Model]) -> Model:
    return check(read_yaml(path), model, path)


def read_yaml(path: Path) -> Any:
    """Read as DVC does (YAML 1.2), so that `1e-4` is a number and `no` is a word."""
    data = read_within(path, MAX_MIB)
    try:
        _check_limits(YAML(typ="safe").parse(data), path)
        return YAML(typ="safe").load(path)
    except (YAMLError, ValueError) as error:
        cause = str(error).replace("<byte string>", path.name)
        hint = "\nIndent with spaces, not tabs." if b"\n\t" in data else ""
        raise RepriseError(f"{path} is not valid YAML: {cause}{hint}") from error


def check(values: Any, model: type[Model], where: object) -> Model:
    if values is None:
        raise RepriseError(f"{where} is empty.")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = [
            (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
            for fault in error.errors()
        ]
        lines = "".join(f"\n  - {key}: {why}" if key else f"\n  - {why}" for key, why in faults)
        raise RepriseError(f"{where} is not right:{lines}") from None


def with_known_keys(values: Any, accepted: Collection[str]) -> Any:
    for key in values if isinstance(values, dict) else ():
        if key not in accepted:
            raise ValueError(unknown("key", key, accepted))
    return values


def unknown(kind: str, value: object, accepted: Iterable[str]) -> str:
    """The message for a name that is not among the accepted ones."""
    names = list(accepted)
    by_lower_case = {name.lower(): name for name in names}
    near = difflib.get_close_matches(str(value).lower(), by_lower_case, n=1)
    hint = f" Did you mean '{by_lower_case[near[0]]}'?" if near else ""
    return f"unknown {kind} '{value}'.{hint} Accepted: {', '.join(names)}."


def _check_limits(stream: Iterable[events.Event], path: Path) -> None:
    """On the parser's events, since building a deeply nested value overflows the C stack."""
    count = 0
    sizes: dict[str, int] = {}
    opened: list[tuple[str, int]] = []  # each collection's anchor, and the count before it
    for event in stream:
        if isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # endless, if it turns out to hold itself
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise RepriseError(f"{path} is nested more than {MAX_DEPTH} deep, which is the limit.")
        if count > MAX_VALUES:
            raise RepriseError(f"{path} has more than {MAX_VALUES:,} values, which is the limit.")
