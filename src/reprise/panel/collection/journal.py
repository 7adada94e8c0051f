"""What has been sent, and what came of it.

The ledger, which is committed, holds no reply. For each slot it has:

    SLOT.N.claim    on disk before request N leaves
    SLOT.N.unsent   request N provably drew no sample, so that request N + 1 may follow
    SLOT.done       the outcome's status, cost and digest

Outcomes wait inside git's own folder, out of sight and out of DVC's reach, until the seal.
"""

import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from reprise.errors import FirewallError, RepriseError
from reprise.evidence import digests
from reprise.evidence.files import json_bytes, write_once
from reprise.evidence.ledger import Ledger, journal_root
from reprise.panel.collection.calls import Call, Outcome, Unsent, now

FORMAT = 1

# `open` is claimed with no outcome: in flight, or cut off by a kill.
State = Literal["waiting", "rejected", "open", "done"]


class Journal:
    def __init__(self, study: str, version: str, lock: str) -> None:
        self.ledger = Ledger.named(f"calls/{study}/{version}")
        root = journal_root()
        self.replies = root / "replies" / study / version
        self._clone_file = root / "clone"
        self._lock = lock

    def state(self, slot: str) -> State:
        if self.summary(slot):
            return "done"
        request = self._next_request(slot)
        if self._entry(f"{slot}.{request}.claim"):
            return "open"
        last = self._entry(f"{slot}.{request - 1}.unsent")
        return "rejected" if last and last["cause"] == "rejected" else "waiting"

    def summary(self, slot: str) -> dict[str, Any] | None:
        return self._entry(f"{slot}.done")

    def charge(self, slot: str) -> float:
        """In dollars. A call that reported no usage counts at the most that it can have cost."""
        entry = self.summary(slot) or self._open_claim(slot)
        cost = entry.get("cost")
        return entry.get("highest_cost", 0.0) if cost is None else cost

    def outcome(self, slot: str) -> Outcome | None:
        """None unless this clone holds it."""
        summary, path = self.summary(slot), self._reply(slot)
        if not summary or not path.exists():
            return None
        if digests.of_file(path) != summary["digest"]:
            raise FirewallError(f"{path} is not the reply that the ledger recorded.")
        return Outcome.model_validate_json(path.read_bytes())

    def claim(self, call: Call) -> None:
        key = f"{call.slot}.{self._next_request(call.slot)}.claim"
        claim = {"clone": self._clone(), "time": now(), "highest_cost": call.highest_cost}
        if self.summary(call.slot) or not self._record(key, claim):
            raise FirewallError(f"{call.slot} is already in the ledger, so it is not sent again.")

    def settle(self, call: Call, result: Outcome | Unsent) -> None:
        if isinstance(result, Outcome):
            self._finish(call.slot, result)
        else:
            key = f"{call.slot}.{self._next_request(call.slot)}.unsent"
            self._record(key, {"cause": result.cause})

    def recover(self, slots: Iterable[str]) -> None:
        """Close what a killed collector of this clone left open. The ledger must be held."""
        self.ledger.restore()
        for slot in slots:
            if self.state(slot) != "open":
                continue
            if self._reply(slot).exists() or self._open_claim(slot)["clone"] == self._clone():
                self._finish(slot, Outcome(status="interrupted", detail="the collector was killed"))

    def give_up(self, slot: str) -> None:
        """Record a failure for a slot that is rejected, or open in a clone that is gone."""
        if self.state(slot) == "rejected":
            self._finish(
                slot, Outcome(status="failed", detail="given up: rejected by the provider")
            )
        else:
            self._finish(
                slot, Outcome(status="interrupted", detail="given up: sent by another clone")
            )

    def _finish(self, slot: str, outcome: Outcome) -> None:
        """The first outcome on disk stands, so recovery cannot displace a reply that arrived."""
        write_once(self._reply(slot), outcome.model_dump_json().encode())
        data = self._reply(slot).read_bytes()
        stored = Outcome.model_validate_json(data)
        summary = stored.model_dump(include={"status", "served_model", "usage", "cost"})
        highest_cost = self._open_claim(slot).get("highest_cost", 0.0)
        self._record(
            f"{slot}.done",
            summary | {"highest_cost": highest_cost, "digest": digests.of_bytes(data)},
        )

    def _open_claim(self, slot: str) -> dict[str, Any]:
        return self._entry(f"{slot}.{self._next_request(slot)}.claim") or {}

    def _next_request(self, slot: str) -> int:
        request = 1
        while self._entry(f"{slot}.{request}.unsent"):
            request += 1
        return request

    def _record(self, key: str, entry: dict[str, Any]) -> bool:
        return self.ledger.record(key, json_bytes({"format": FORMAT, "lock": self._lock} | entry))

    def _entry(self, key: str) -> dict[str, Any] | None:
        data = self.ledger.read(key)
        if data is None:
            return None
        try:
            entry = json.loads(data)
            version, lock = entry["format"], entry["lock"]
        except (ValueError, LookupError, TypeError):
            raise FirewallError(f"{self.ledger.tracked / key} is damaged.") from None
        if version != FORMAT:
            raise RepriseError(f"{self.ledger.tracked / key} is not of format {FORMAT}.")
        if lock != self._lock:
            raise FirewallError(
                "This dataset version was collected under another freeze, perhaps on another "
                "branch. Go back to that freeze, or give the study a new version."
            )
        return entry

    def _reply(self, slot: str) -> Path:
        return self.replies / f"{slot}.json"

    def _clone(self) -> str:
        """A name for this clone, by which it knows its own claims."""
        if not self._clone_file.exists():
            write_once(self._clone_file, uuid.uuid4().hex.encode())
        return self._clone_file.read_text()
