"""Never twice and never lost, shown by counting requests at the server."""

import os
import random
import shutil
import threading
from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import count

import pytest

from reprise.errors import FirewallError, RepriseError
from reprise.panel.collection import dispatch
from reprise.panel.collection.calls import Outcome
from reprise.panel.collection.collector import collect
from reprise.panel.collection.journal import Journal
from reprise.panel.collection.lanes import TRIALS
from tests.panel.collection.making import KEY, PRICE, calls, git, terms
from tests.panel.collection.server import SECRET, Answer, Provider

pytestmark = pytest.mark.usefixtures("lab")


def journal(lock="lock"):
    return Journal("study", "1", lock)


def statuses(outcomes):
    return Counter(outcome.status for outcome in outcomes.values())


def clone(lab, monkeypatch):
    git("add", "-A")
    git("commit", "-m", "Collect")
    git("clone", lab, lab.parent / "clone")
    monkeypatch.chdir(lab.parent / "clone")


def test_slots_leave_in_order_and_a_second_run_sends_nothing(provider):
    schedule = calls(provider, 12, concurrency=1)
    first = collect(schedule, journal(), terms())
    assert collect(schedule, journal(), terms()) == first
    assert [request.prompt for request in provider.requests] == [call.prompt for call in schedule]


def test_each_provider_fills_its_own_limit_and_never_passes_it(provider):
    def held_until_full(limit):
        full = threading.Barrier(limit, timeout=20)

        def script(request):
            if request.number >= 3:
                full.wait()
            return Answer()

        return script

    with Provider(held_until_full(2)) as other:
        provider.script = held_until_full(6)
        slow = [replace(c, slot=f"b{c.slot}", provider="b") for c in calls(other, 7, concurrency=2)]
        outcomes = collect(calls(provider, 15, concurrency=6) + slow, journal(), terms())
    assert statuses(outcomes) == {"ok": 22}
    assert [max(r.flying for r in server.requests) for server in (provider, other)] == [6, 2]


def test_requests_keep_to_a_declared_rate(provider):
    outcomes = collect(calls(provider, 4, requests_per_minute=300), journal(), terms())
    starts = [datetime.fromisoformat(outcome.started) for outcome in outcomes.values()]
    assert (starts[-1] - starts[0]).total_seconds() > 0.3


@pytest.mark.parametrize("seed", range(3))
def test_any_mixture_of_faults_samples_each_slot_exactly_once(provider, seed):
    faults = [
        Answer(429),
        Answer(529),
        Answer(400),
        Answer(500),
        Answer(fault="cut"),
        Answer(fault="drop"),
    ]
    answers = random.Random(seed).choices([Answer(), *faults], [6, 2, 1, 1, 1, 1, 1], k=1000)
    provider.script = lambda request: answers[request.number]
    schedule, outcomes = calls(provider, 40), None
    for _ in range(40):
        try:
            outcomes = collect(schedule, journal(), terms())
            break
        except RepriseError:
            continue
    assert provider.samples == {("m", call.prompt): 1 for call in schedule}
    good = {f"req-{r.number}" for r in provider.requests if answers[r.number] == Answer()}
    assert {o.request_id for o in outcomes.values() if o.status == "ok"} == good
    assert len(good) < 40 < len(provider.requests)


def test_a_timeout_is_the_slots_outcome(provider):
    provider.script = lambda request: Answer(delay=60 * (request.prompt == "prompt 1"))
    schedule = calls(provider, 3, deadline_seconds=3)
    for _ in range(2):
        assert statuses(collect(schedule, journal(), terms())) == {"ok": 2, "timeout": 1}
    assert len(provider.requests) == 3


def test_a_resent_call_waits_as_it_is_told_and_keeps_its_place(provider):
    provider.script = lambda r: (
        Answer(429, headers={"retry-after": "0.3"}) if r.number == 1 else Answer()
    )
    collect(calls(provider, 3, concurrency=1), journal(), terms())
    assert [request.prompt[-1] for request in provider.requests] == list("0112")
    assert provider.requests[2].time - provider.requests[1].time >= 0.3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(401, f"{KEY} is wrong"), "the key in MY_KEY was not accepted. 0 of 30"),
        (Answer(404, "No such model"), "No such model. 0 of 30"),
        (Answer(429, "Out of credit"), "Out of credit. 0 of 30"),
        (Answer(429, "Tomorrow", headers={"retry-after": "86400"}), "Tomorrow. 0 of 30"),
        (Answer(400, "Too long"), "rejected 30 slots"),
    ],
)
def test_a_halt_burns_nothing(provider, monkeypatch, answer, message):
    monkeypatch.setenv("MY_KEY", KEY)
    schedule = calls(provider, 30, key_variable="MY_KEY")
    provider.script = lambda _: answer
    with pytest.raises(RepriseError, match=message):
        collect(schedule, journal(), terms())
    provider.script = lambda _: Answer()
    assert statuses(collect(schedule, journal(), terms())) == {"ok": 30}
    assert provider.samples.total() == 30


def test_an_unreachable_server_burns_nothing(provider):
    with Provider() as stopped:
        unreachable = calls(stopped, 30)
    with pytest.raises(RepriseError, match=r"cannot be reached\. 0 of 30"):
        collect(unreachable, journal(), terms())
    assert statuses(collect(calls(provider, 30), journal(), terms())) == {"ok": 30}


@pytest.mark.parametrize(("start", "most"), [(0, TRIALS), (20, 8 + TRIALS)])
def test_an_outage_burns_no_more_than_the_calls_in_flight(provider, start, most):
    """Older calls go on succeeding while new ones fail, which must not reopen the lane."""
    provider.script = lambda r: Answer(503) if r.number >= start else Answer(delay=r.number / 100)
    schedule = calls(provider, 60, concurrency=8)
    with pytest.raises(RepriseError, match="3 calls in a row failed: HTTP 503"):
        collect(schedule, journal(), terms())
    provider.script = lambda _: Answer()
    assert TRIALS <= statuses(collect(schedule, journal(), terms()))["failed"] <= most
    assert len(provider.requests) == 60


def test_a_slot_that_is_always_rejected_can_be_given_up(provider):
    provider.script = lambda request: Answer(400 if request.prompt == "prompt 0" else 200)
    schedule = calls(provider, 5)
    with pytest.raises(RepriseError, match="--give-up"):
        collect(schedule, journal(), terms())
    assert statuses(collect(schedule, journal(), terms(), give_up=True)) == {"ok": 4, "failed": 1}
    assert len(provider.requests) == 5


def test_the_cap_holds_across_runs(provider):
    schedule = calls(provider, 30, price=PRICE, max_output_tokens=20)
    assert schedule[0].highest_cost == pytest.approx(1.112)
    for _ in range(2):
        with pytest.raises(RepriseError, match="past the cap"):
            collect(schedule, journal(), terms(cap=4))
        assert len(provider.requests) == 15  # $3.00 spent, and the next might cost $1.11
    assert len(collect(schedule, journal(), terms(cap=8))) == len(provider.requests) == 30


@pytest.mark.parametrize(
    ("settings", "changes", "variables", "message"),
    [
        ({}, {"confirm": lambda: False}, {}, "Nothing was sent"),
        ({}, {"cap": 5}, {}, "A cap needs prices"),
        ({"price": PRICE}, {"cap": float("nan")}, {}, "number of dollars"),
        ({"key_variable": "MY_KEY"}, {}, {}, "Set the environment variable MY_KEY"),
        ({"key_variable": "MY_KEY"}, {}, {"MY_KEY": "two\nlines"}, "not a key"),
        ({}, {}, {"DVC_STAGE": "panel"}, "never by a DVC stage"),
    ],
)
def test_nothing_is_claimed_without_leave(
    provider, monkeypatch, settings, changes, variables, message
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(RepriseError, match=message):
        collect(calls(provider, 2, **settings), journal(), terms(**changes))
    assert provider.requests == journal().ledger.keys() == []


def test_no_reply_is_shown_or_put_in_the_working_tree(provider, lab):
    answers = [Answer(), Answer(500), Answer(fault="cut"), Answer(body=SECRET.encode()), Answer()]
    provider.script = lambda request: answers[request.number % 2 and request.number // 2]
    said = []
    collect(calls(provider, 10, concurrency=1), journal(), terms(said))
    visible = [path.read_text() for path in (lab / "ledger").rglob("*.*")]
    assert len(visible) == 20
    assert SECRET not in "".join(said + visible)


def test_a_closed_terminal_loses_nothing(provider):
    def closed(_):
        if provider.requests:
            raise BrokenPipeError

    assert statuses(collect(calls(provider, 5), journal(), terms(notify=closed))) == {"ok": 5}


@pytest.mark.parametrize("write", range(1, 7))
def test_a_failure_at_each_write_to_disk_repeats_and_loses_nothing(provider, monkeypatch, write):
    """The writes: the clone's name, the claim twice, the reply, and its summary twice."""
    link, links = os.link, count(1)

    def failing(*paths):
        if next(links) == write:
            raise OSError("disk full")
        link(*paths)

    monkeypatch.setattr(os, "link", failing)
    monkeypatch.setattr(dispatch, "REWRITE_SECONDS", 0.01)
    schedule = calls(provider, 2, concurrency=1)
    with pytest.raises((OSError, RepriseError), match="disk full"):
        collect(schedule, journal(), terms())
    outcomes = collect(schedule, journal(), terms())
    assert outcomes["slot-000"].status == ("interrupted" if write == 3 else "ok")
    assert max(provider.samples.values()) == 1


def test_another_freeze_of_the_same_version_is_refused(provider):
    collect(calls(provider, 2), journal(), terms())
    with pytest.raises(FirewallError, match="another freeze"):
        collect(calls(provider, 3), journal("edited"), terms())
    assert len(provider.requests) == 2


def test_an_edited_reply_is_noticed(provider):
    collect(calls(provider, 1), journal(), terms())
    (journal().replies / "slot-000.json").write_text(Outcome(status="ok").model_dump_json())
    with pytest.raises(FirewallError, match="not the reply that the ledger recorded"):
        collect(calls(provider, 1), journal(), terms())


def test_a_clone_sends_only_the_rest_and_seals_once_it_has_the_replies(provider, lab, monkeypatch):
    schedule = calls(provider, 6)
    first = journal()
    collect(schedule[:3], first, terms())
    first.claim(schedule[3])  # in flight at the commit
    clone(lab, monkeypatch)
    first.settle(schedule[3], Outcome(status="ok", text="late"))

    with pytest.raises(RepriseError, match="Another clone sent 4 slots"):
        collect(schedule, journal(), terms())
    shutil.copytree(first.replies, journal().replies, dirs_exist_ok=True)
    assert collect(schedule, journal(), terms())["slot-003"].text == "late"
    assert sorted(request.prompt[-1] for request in provider.requests) == list("01245")


def test_a_claim_of_a_clone_that_is_gone_can_be_given_up(provider, lab, monkeypatch):
    schedule = calls(provider, 2)
    journal().claim(schedule[0])
    clone(lab, monkeypatch)
    assert statuses(collect(schedule, journal(), terms(), give_up=True)) == {
        "interrupted": 1,
        "ok": 1,
    }
    assert len(provider.requests) == 1
