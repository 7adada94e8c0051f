"""Where a study stands: counts and cost, read from the ledger and never from a reply."""

from collections import Counter
from typing import Any

from reprise.panel.bundles import is_sealed
from reprise.panel.collection.estimate import dollars
from reprise.panel.collection.journal import Journal
from reprise.panel.record import read_record
from reprise.panel.study import Study

_STAGES = {
    "replay": "was collected elsewhere, and is replayed by `dvc repro panel`",
    "draft": "is not frozen",
    "built-in": "is frozen; its analysts are not language models and run in `dvc repro panel`",
    "frozen": "is frozen, and not yet sealed",
    "sealed": "is collected and sealed",
}


def status(study: Study) -> dict[str, Any]:
    record = read_record(study)
    systems = {}
    if record and study.models:
        stage = "sealed" if is_sealed(study) else "frozen"
        journal = Journal(study.name, study.version, record.lock.digest)
        for name in study.models:
            systems[name] = _system(journal, [s.key for s in record.slots if s.system == name])
    else:
        stage = "replay" if study.replay else "built-in" if record else "draft"
    return {"study": study.name, "version": study.version, "stage": stage, "systems": systems}


def describe(status: dict[str, Any]) -> str:
    lines = [f"Version {status['version']} of {status['study']} {_STAGES[status['stage']]}."]
    for name, system in status["systems"].items():
        counts = ", ".join(f"{count} {state}" for state, count in system["slots"].items())
        served = ", ".join(system["served_models"])
        lines += [
            f"{name}: {counts}" + (served and f"; served by {served}"),
            f"  {system['input_tokens']:,} tokens in, {system['output_tokens']:,} out, "
            + _cost(system["cost"], system["unreported_cost"]),
        ]
    if systems := status["systems"].values():
        total = Counter[str]()
        for system in systems:
            total.update(
                {key: system[key] for key in ("done", "scheduled", "cost", "unreported_cost")}
            )
        cost = _cost(total["cost"], total["unreported_cost"])
        lines.append(f"In all: {total['done']} of {total['scheduled']} slots done, {cost}.")
    return "\n".join(lines)


def _system(journal: Journal, slots: list[str]) -> dict[str, Any]:
    done = {slot: summary for slot in slots if (summary := journal.summary(slot))}
    states = Counter(
        done[slot]["status"] if slot in done else journal.state(slot) for slot in slots
    )
    costed = {slot for slot, summary in done.items() if summary["cost"] is not None}
    return {
        "scheduled": len(slots),
        "done": len(done),
        "slots": dict(states.most_common()),
        "served_models": sorted({summary["served_model"] for summary in done.values()} - {None}),
        "input_tokens": sum(summary["usage"].get("input", 0) for summary in done.values()),
        "output_tokens": sum(summary["usage"].get("output", 0) for summary in done.values()),
        "cost": sum(journal.charge(slot) for slot in slots if slot in costed),
        "unreported_cost": sum(journal.charge(slot) for slot in slots if slot not in costed),
    }


def _cost(known: float, unreported: float) -> str:
    more = f" and up to {dollars(unreported)} for calls with no report of usage"
    return dollars(known) + (more if unreported else "")
