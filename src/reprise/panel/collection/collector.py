"""Bring every slot to its one outcome, starting from wherever the ledger says things stand."""

from collections.abc import Mapping, Sequence

from reprise.errors import RepriseError
from reprise.panel.collection.calls import Call, Outcome
from reprise.panel.collection.dispatch import dispatch
from reprise.panel.collection.estimate import Habit
from reprise.panel.collection.journal import Journal
from reprise.panel.collection.terms import Terms


def collect(
    calls: Sequence[Call],
    journal: Journal,
    terms: Terms,
    *,
    habits: Mapping[str, Habit] | None = None,
    give_up: bool = False,
) -> dict[str, Outcome]:
    """Every slot's outcome, or an error that says what is left. It is safe to run again.

    `give_up` records a failure for slots that the provider rejected or another clone left open.
    """
    slots = [call.slot for call in calls]
    with journal.ledger.held("collecting this study"):
        journal.recover(slots)
        for slot in slots:
            if give_up and journal.state(slot) in ("rejected", "open"):
                journal.give_up(slot)
        if due := [call for call in calls if journal.state(call.slot) in ("waiting", "rejected")]:
            terms.approve(due, habits or {})
            budget = terms.cap - sum(map(journal.charge, slots))
            if halt := dispatch(due, journal, terms.notify, budget):
                done = sum(journal.state(slot) == "done" for slot in slots)
                raise RepriseError(
                    f"{halt.rstrip('.')}. {done} of {len(slots)} slots are done and kept. "
                    "Collecting again will send only the rest."
                )
        return _outcomes(slots, journal)


def _outcomes(slots: Sequence[str], journal: Journal) -> dict[str, Outcome]:
    if rejected := sum(journal.state(slot) == "rejected" for slot in slots):
        raise RepriseError(
            f"The provider rejected {rejected} slots, which are still unsampled. Mend the cause "
            "and run this again, or record them as failed with --give-up."
        )
    outcomes = {slot: outcome for slot in slots if (outcome := journal.outcome(slot))}
    if absent := [slot for slot in slots if slot not in outcomes]:
        unfinished = sum(journal.state(slot) == "open" for slot in absent)
        hint = f" If that clone is gone, --give-up closes the {unfinished} that it left open."
        raise RepriseError(
            f"Another clone sent {len(absent)} slots and holds their replies, so they are not sent "
            f"again. Seal the study there, or copy its replies into {journal.replies}."
            + (hint if unfinished else "")
        )
    return outcomes
