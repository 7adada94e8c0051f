"""The representation study's results as plain text."""

from typing import Any

_FACTORS = ("type", "time", "pitch", "duration")


def rankings(arms: dict[str, Any], comparison: dict[str, Any], split: str) -> list[dict[str, Any]]:
    """Groups of arms that scored the same events, best first. The unigram's group leads."""
    figures = {name: arm[split] for name, arm in arms.items()}
    figures["unigram"] = unigram = comparison[split]["unigram"]
    groups: dict[str, dict[str, Any]] = {unigram["digest"]: {}}
    for name in sorted(figures, key=lambda name: figures[name]["bits"]):
        groups.setdefault(figures[name]["digest"], {})[name] = figures[name]
    return list(groups.values())


def arms_table(arms: dict[str, Any], comparison: dict[str, Any], split: str = "validation") -> str:
    seeds = len(comparison["seeds"])
    descriptions = {name: arm["description"] for name, arm in comparison["arms"].items()}
    descriptions["unigram"] = "no context"
    left, middle = max(map(len, descriptions)), max(map(len, descriptions.values()))
    columns = ("bits", "sd", *_FACTORS, "tokens")
    status = f" ({comparison['test']['status']})" if split == "test" else ""
    lines = [
        f"Bits per event on {comparison['source']}, {split}{status}; lower is better. "
        + (f"Mean and SD of {seeds} seeds." if seeds > 1 else "One seed."),
        "",
        " " * (left + middle + 2) + "".join(f"{name:>{_width(name)}}" for name in columns),
    ]
    for index, group in enumerate(rankings(arms, comparison, split)):
        if index:
            lines.append("On transposed music, so ranked only against each other:")
        for name, figures in group.items():
            cells = "".join(f"{number(figures[one]):>{_width(one)}}" for one in columns)
            lines.append(f"{name:<{left}}  {descriptions[name]:<{middle}}{cells}")
    return "\n".join([*lines, *_pairs(comparison[split]["pairs"])])


def number(value: float | str, sign: str = "") -> str:
    return value if isinstance(value, str) else f"{value:{sign}.3f}"


def _pairs(pairs: dict[str, Any]) -> list[str]:
    if not pairs:
        return []
    width = max(map(len, pairs))
    cells = [
        f"{name:<{width}} {number(pair['bits'], '+')} "
        f"({number(pair['lo'], '+')} to {number(pair['hi'], '+')})"
        + (" *" if pair["seeds_agree"] is False else "  ")
        for name, pair in pairs.items()
    ]
    rows = ("    ".join(cells[at : at + 2]).rstrip() for at in range(0, len(cells), 2))
    return ["", "Paired differences, with 95% intervals over families (* seeds disagree):", *rows]


def _width(column: str) -> int:
    return max(7, len(column) + 1)
