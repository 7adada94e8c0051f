"""When a provider may be sent its next call, and when it must be given up."""

import math
from collections.abc import Collection

from reprise.panel.collection.calls import ANSWERED, Outcome, Unsent
from reprise.panel.collection.endpoints import Endpoint

TRIALS = 3
PAUSES_SECONDS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_LONGEST_PAUSE_SECONDS = 300


class Lane:
    """A provider's calls in flight.

    A call that fails uses up its slot. So at the start, and after each failure, only a few trial
    calls go out. The first of them to be answered opens the lane; if all fail, it is an outage.
    """

    def __init__(self, endpoints: Collection[Endpoint]) -> None:
        self._limit = min(endpoint.concurrency for endpoint in endpoints)
        self._spacing = 60 / min(endpoint.requests_per_minute or math.inf for endpoint in endpoints)
        self._flying: dict[str, float] = {}  # each slot, and when it left
        self._trials: set[str] | None = set()  # None while the lane is open
        self._pauses = 0  # since the last answer
        self._paused_at = -math.inf
        self.ready_at = -math.inf
        self.trouble: str | None = None  # why nothing more should be sent

    @property
    def has_room(self) -> bool:
        on_trial = self._trials is not None and len(self._trials) >= TRIALS
        return len(self._flying) < self._limit and not on_trial

    def leave(self, slot: str, time: float) -> None:
        self._flying[slot] = time
        self.ready_at = time + self._spacing
        if self._trials is not None:
            self._trials.add(slot)

    def arrive(self, slot: str, result: Outcome | Unsent, time: float) -> None:
        left = self._flying.pop(slot)
        if isinstance(result, Unsent):
            if self._trials:
                self._trials.discard(slot)
            if result.cause == "denied":
                self.trouble = result.detail
            elif result.cause == "busy":
                self._back_off(result, left, time)
        elif result.status in ANSWERED:
            self._pauses = 0
            # An answer to an older call says nothing of whether new ones are taken.
            if self._trials and slot in self._trials:
                self._trials = None
        elif self._trials is None:
            self._trials = set()
        elif len(self._trials) == TRIALS and self._trials.isdisjoint(self._flying):
            self.trouble = self.trouble or f"{TRIALS} calls in a row failed: {result.detail}"

    def _back_off(self, result: Unsent, left: float, time: float) -> None:
        pause = max(0.0, result.retry_after_seconds)
        if left >= self._paused_at:  # calls that left together count as one try
            pause = max(pause, PAUSES_SECONDS[min(self._pauses, len(PAUSES_SECONDS) - 1)])
            self._pauses += 1
            self._paused_at = time
        self.ready_at = max(self.ready_at, time + pause)
        # While a call is in flight, the provider may only be asking for fewer at a time.
        exhausted = self._pauses > len(PAUSES_SECONDS) and not self._flying
        if exhausted or pause > _LONGEST_PAUSE_SECONDS:
            self.trouble = result.detail
