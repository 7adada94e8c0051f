"""A rehearsal on fictional music, which shows that each system can answer the final prompts.

A receipt is named for the prompt, schema and settings that it tested, so any edit voids it.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from reprise.errors import RepriseError
from reprise.evidence import digests, files
from reprise.panel.collection.calls import Call, Outcome, Unsent
from reprise.panel.collection.estimate import Habit
from reprise.panel.collection.terms import Terms

FORMAT = 1

Faults = Callable[[Call, str], list[str]]  # what the contract finds wrong with a reply


def run(root: Path, calls: Sequence[Call], faults_of: Faults, terms: Terms) -> None:
    """Make the calls that have not yet passed, and raise unless all then have."""
    from reprise.panel.collection.dispatch import dispatch

    due = [call for call in calls if not _receipt(root, call).exists()]
    if not due:
        return
    terms.approve(due, habits(root, calls))
    results = _Results()
    halt = dispatch(due, results, terms.notify, terms.cap)
    faults = [
        f"{call.slot}: {fault}"
        for call in due
        if call.slot in results
        for fault in _judge(root, call, results[call.slot], faults_of)
    ]
    if halt or faults:
        listed = "".join(f"\n  - {line}" for line in filter(None, [halt, *faults]))
        raise RepriseError(
            f"The preflight failed:{listed}\nAny replies are in {root / 'preflight'}. "
            "Calls that passed will not be made again."
        )


def require_passed(root: Path, calls: Sequence[Call]) -> dict[str, str]:
    """The digest of each call's receipt, by its path from the study's folder."""
    if due := [call.slot for call in calls if not _receipt(root, call).exists()]:
        raise RepriseError(
            f"No preflight has passed with the present prompts and settings for {', '.join(due)}. "
            f"Run `reprise panel preflight {root.name}`."
        )
    for call in calls:
        _read(root, call)
    paths = [_receipt(root, call) for call in calls]
    return {path.relative_to(root).as_posix(): digests.of_file(path) for path in paths}


def habits(root: Path, calls: Sequence[Call]) -> dict[str, Habit]:
    """For each system whose receipts report its use of tokens."""
    seen: dict[str, list[tuple[int, int, int]]] = {}
    for call in calls:
        usage = _read(root, call).usage if _receipt(root, call).exists() else {}
        if {"input", "output"} <= usage.keys():
            seen.setdefault(call.system, []).append((call.size, usage["input"], usage["output"]))
    found = {}
    for system, rows in seen.items():
        size, tokens_in, tokens_out = map(sum, zip(*rows, strict=True))
        found[system] = Habit(tokens_in / size, tokens_out / len(rows))
    return found


class _Results(dict[str, Outcome | Unsent]):
    """A rehearsal may be repeated, so it needs no ledger."""

    def claim(self, call: Call) -> None:
        pass

    def settle(self, call: Call, result: Outcome | Unsent) -> None:
        self[call.slot] = result


def _judge(root: Path, call: Call, result: Outcome | Unsent, faults_of: Faults) -> list[str]:
    if isinstance(result, Unsent):
        return [result.detail] if result.cause == "rejected" else []  # the others halt the run
    faults = faults_of(call, result.text) if result.status == "ok" else [result.detail]
    passed, failed = _receipt(root, call), root / "preflight" / f"{call.slot}.failed.json"
    receipt = {"format": FORMAT, "call": call.digest, "faults": faults}
    files.write_json(
        failed if faults else passed, receipt | {"outcome": result.model_dump(mode="json")}
    )
    if not faults:
        failed.unlink(missing_ok=True)
    return faults


def _read(root: Path, call: Call) -> Outcome:
    path = _receipt(root, call)
    receipt = files.read_json(path)
    try:
        if (receipt["format"], receipt["call"], receipt["faults"]) == (FORMAT, call.digest, []):
            return Outcome.model_validate(receipt["outcome"])
    except (ValueError, LookupError, TypeError):
        pass
    raise RepriseError(f"{path} is not the receipt of a passed preflight. Delete it.")


def _receipt(root: Path, call: Call) -> Path:
    return root / "preflight" / f"{call.slot}.{call.digest[:12]}.json"
