"""Whole studies through the command line, with real signals, git and DVC."""

import json
import random
import shutil
import signal
import threading
import time

import pytest

from reprise.errors import RepriseError
from reprise.panel.collection.status import describe, status
from reprise.panel.collection.studies import collect_study, preflight_study
from reprise.panel.freeze import freeze
from tests.panel.collection.labs import commit, finish, install_pipeline, run, start
from tests.panel.collection.making import KEY, PRICE, git, terms
from tests.panel.collection.server import Answer
from tests.panel.studies import analysis_reply, guess_reply, write_study

COLLECT = ("reprise", "panel", "collect", "dances", "--yes")
SLOTS = 40  # 4 systems, 2 tasks, 5 cases and one run, so a model and a prompt make one slot


def valid(request, **changes):
    reply = analysis_reply() if "Task: analysis" in request.prompt else guess_reply()
    return Answer(text=json.dumps(reply), **changes)


def declare(lab, provider, **settings):
    shared = {"base_url": f"{provider.url}/v1", "key_variable": "MY_KEY", "price": PRICE}
    systems = {
        f"{maker}-{api}": {
            "provider": maker,
            "endpoint": {"api": api, "model": f"{maker} {api}", "concurrency": 2}
            | shared
            | settings,
        }
        for maker in ("north", "south")
        for api in ("responses", "chat")
    }
    return write_study(lab, systems=systems, runs=1)


@pytest.fixture
def draft(lab, provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    provider.script = valid
    install_pipeline(lab)
    return declare(lab, provider)


@pytest.fixture
def study(draft, provider):
    preflight_study(draft, terms())
    freeze(draft)
    commit("Freeze")
    provider.requests.clear()
    return draft


def outcomes(study):
    paths = (study.folder.record / "bundles").iterdir()
    return [json.loads(path.read_text())["outcome"] for path in paths]


def test_the_freeze_needs_a_preflight_of_the_final_prompts_and_settings(draft, lab, provider):
    with pytest.raises(RepriseError, match="reprise panel preflight dances"):
        freeze(draft)
    provider.script = lambda r: Answer(text="{}") if r.number == 0 else valid(r)
    with pytest.raises(RepriseError, match="The preflight failed"):
        preflight_study(draft, terms())
    preflight_study(draft, terms())
    assert len(provider.requests) == 8 + 1
    assert all("CASE-TEST" in request.prompt for request in provider.requests)

    with pytest.raises(RepriseError, match="No preflight has passed"):
        freeze(declare(lab, provider, temperature=1))
    draft = declare(lab, provider, deadline_seconds=5)
    prompt = draft.folder.root / "prompts" / "analysis.md"
    final = prompt.read_text()
    prompt.write_text(f"Be brief. {final}")
    with pytest.raises(RepriseError, match="No preflight has passed"):
        freeze(draft)
    prompt.write_text(final)
    assert len(freeze(draft)["preflight"]) == 8


def test_nothing_is_sent_before_the_freeze_or_after_an_edit(draft, lab, provider):
    with pytest.raises(RepriseError, match="is not frozen"):
        collect_study(draft, terms())
    preflight_study(draft, terms())
    freeze(draft)
    with pytest.raises(RepriseError, match="is frozen, but since then"):
        collect_study(declare(lab, provider, model="another"), terms())
    assert len(provider.requests) == 8


def test_without_a_yes_the_estimate_is_all_that_happens(study, provider):
    output = run(*COLLECT[:-1], succeeds=False)
    assert "In all: 40 calls, about $8.0" in output
    assert f"at {provider.url}/v1, with the key in MY_KEY" in output
    assert provider.requests == []


def test_ctrl_c_lets_calls_finish_and_a_second_collector_is_kept_out(study, provider):
    release = threading.Event()
    provider.script = lambda request: release.wait(120) and valid(request)
    first = start(*COLLECT)
    try:
        provider.wait_for(1)
        with pytest.raises(RepriseError, match="Another process is already collecting"):
            collect_study(study, terms())
        assert "open" in describe(status(study))
        for _ in range(2):
            first.send_signal(signal.SIGINT)
            assert any("Stopping" in line for line in first.stdout)
    finally:
        release.set()
    sent = len(provider.requests)
    assert f"Interrupted. {sent} of 40 slots are done" in finish(first, succeeds=False)
    assert sum(system["slots"].get("ok", 0) for system in status(study)["systems"].values()) == sent


def test_kills_at_random_moments_repeat_no_slot_and_lose_no_reply(study, provider, lab):
    moments = random.Random(0)
    reported = set()
    for requests in moments.sample(range(1, 6), 5):
        # Only three are answered, so that slots are left for each kill however late it lands.
        sent = len(provider.requests)
        provider.script = lambda r, last=sent + 2: valid(r, delay=0.02 if r.number <= last else 120)
        process = start(*COLLECT)
        provider.wait_for(sent + requests)
        time.sleep(moments.uniform(0, 0.06))
        process.kill()
        lines = process.communicate()[0].splitlines()
        reported |= {line.split()[2].rstrip(":") for line in lines if line.endswith(": ok")}
    provider.script = valid
    collect_study(study, terms())

    assert max(provider.samples.values()) == 1
    statuses = [outcome["status"] for outcome in outcomes(study)]
    assert set(statuses) == {"ok", "interrupted"}
    assert statuses.count("interrupted") <= 5 * 4  # at most the calls in flight at each kill
    assert statuses.count("ok") <= len(provider.requests) <= len(statuses) == SLOTS
    assert reported
    for slot in reported:
        assert '"status": "ok"' in (study.folder.record / "bundles" / f"{slot}.json").read_text()
    assert not any(KEY.encode() in p.read_bytes() for p in lab.rglob("*") if p.is_file())


def test_no_git_or_dvc_command_repeats_a_slot_or_loses_a_reply(study, provider, lab, monkeypatch):
    lab = lab.rename(lab.with_name("a lab"))  # DVC's --temp cannot take an accent in the path
    provider.script = lambda request: valid(request) if request.number < 15 else Answer(401)
    with pytest.raises(RepriseError, match="15 of 40 slots are done"):
        collect_study(study, terms())
    assert "Plain to see" not in run("reprise", "panel", "status", "dances")
    assert "not fully collected" in run("dvc", "repro", "-f", "panel", succeeds=False)
    assert provider.samples.total() == 15

    git("switch", "-c", "half")
    commit("Collect some")
    git("switch", "-")
    git("clean", "-fdx", "-e", ".venv")
    assert not (lab / "ledger").exists()
    provider.script = valid
    collect_study(study, terms())
    sealed = outcomes(study)
    assert sorted(o["request_id"] for o in sealed) == sorted(
        f"req-{request.number}" for request in provider.requests if request.sampled
    )
    shutil.rmtree(study.folder.record / "bundles")
    shutil.rmtree(lab / ".dvc" / "cache")
    collect_study(study, terms())
    run("dvc", "remote", "add", "--default", "store", lab.parent / "store")
    commit("Seal")
    requests = len(provider.requests)

    run("dvc", "exp", "run", "--temp", "panel")
    run("dvc", "repro", "-f", "panel")
    assert json.loads((lab / "metrics" / "panel.json").read_text())["valid"] == SLOTS
    run("dvc", "push", study.folder.record / "bundles.dvc")

    git("clone", lab, lab.parent / "clone")
    monkeypatch.chdir(lab.parent / "clone")
    if not (lab.parent / "clone" / ".venv").exists():
        (lab.parent / "clone" / ".venv").symlink_to(lab / ".venv")
    assert "40 of 40 slots done, $8.00" in run(*COLLECT)
    run("dvc", "pull", study.folder.record / "bundles.dvc")
    assert sorted(map(str, outcomes(study))) == sorted(map(str, sealed))
    git("checkout", "HEAD~")  # the freeze, at which there is no ledger yet
    with pytest.raises(RepriseError, match="Another clone sent 40 slots"):
        collect_study(study, terms())

    assert len(provider.requests) == requests
    assert list(provider.samples.values()) == [1] * SLOTS
