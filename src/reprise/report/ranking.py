"""How the arms' metrics are read, by the terminal, the figures and the page alike."""

from typing import Any

Metrics = dict[str, Any]

FACTORS = ("type", "time", "pitch", "duration")
BASELINE = "unigram"


def rankings(arms: Metrics, comparison: Metrics, split: str) -> list[dict[str, Metrics]]:
    """Groups of arms that scored the same events, best first. The baseline's group leads."""
    scored = (name for name in arms if name not in unscored(arms, split))
    figures = {name: comparison["arms"][name] | arms[name][split] for name in scored}
    baseline = comparison[split][BASELINE] | {"description": "no context", "parameters": "n/a"}
    groups: dict[str, dict[str, Metrics]] = {baseline["digest"]: {}}
    for name, one in sorted([*figures.items(), (BASELINE, baseline)], key=lambda it: it[1]["bits"]):
        groups.setdefault(one["digest"], {})[name] = one
    return list(groups.values())


def unscored(arms: Metrics, split: str) -> list[str]:
    """Users' arms that failed on the music of that split."""
    return [name for name, arm in arms.items() if isinstance(arm[split]["bits"], str)]


def scored_splits(comparison: Metrics) -> list[str]:
    return ["validation"] if comparison["test"] == "sealed" else ["validation", "test"]


def split_label(comparison: Metrics, split: str) -> str:
    """A test figure never appears without saying whether it is post hoc."""
    return f"test ({comparison['test']['status']})" if split == "test" else split


def pair_label(pair: str) -> str:
    return pair.replace("-", " − ")


def number(value: float | str, spec: str = ".3f") -> str:
    """The metrics hold a word, such as "n/a", where there is no number."""
    return value if isinstance(value, str) else format(value, spec)
