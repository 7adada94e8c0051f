"""Everything that is settled before the first call, and the lock that holds it still."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reprise.errors import FirewallError, RepriseError
from reprise.evidence import digests
from reprise.evidence.lock import Lock
from reprise.panel import prompts
from reprise.panel.cases import Case, load_cases
from reprise.panel.collection.calls import Call
from reprise.panel.collection.endpoints import OPERATIONAL
from reprise.panel.contract import Contract
from reprise.panel.dossier import Dossier, to_json
from reprise.panel.library import Dossiers, Library
from reprise.panel.record import require_record
from reprise.panel.schedule import Slot, schedule
from reprise.panel.study import Study, Task

_INCIDENTAL = {"source", "score", "dossier", "note"}  # a file may move; its dossier is locked
# These hold Reprise's own wording. They bind a collection, but a later edit voids no result.
_WORDING = ("rendered/", "schema/")


@dataclass(frozen=True)
class Protocol:
    study: Study
    cases: Sequence[Case]
    dossiers: Dossiers
    templates: Mapping[Task, str]

    @cached_property
    def slots(self) -> list[Slot]:
        return schedule(self.study, [case.id for case in self.cases])

    @cached_property
    def prompts(self) -> dict[str, str]:
        """Each distinct prompt, by task, condition and case."""
        return {
            f"{task}/{condition.name}/{case.id}": prompts.render(
                self.study,
                task,
                template,
                self.dossiers[case.id, condition.transposition],
                condition.rendering,
            )
            for task, template in self.templates.items()
            for condition in self.study.conditions
            for case in self.cases
        }

    def prompt(self, slot: Slot) -> str:
        return self.prompts[prompt_name(slot)]

    def dossier(self, slot: Slot) -> Dossier:
        (condition,) = (c for c in self.study.conditions if c.name == slot.condition)
        return self.dossiers[slot.case, condition.transposition]

    def calls(self) -> list[Call]:
        """The slots of language models, in schedule order."""
        return [
            prompts.call_to(self.study, slot.system, slot.task, slot.key, self.prompt(slot))
            for slot in self.slots
            if slot.system in self.study.models
        ]

    @cached_property
    def lock(self) -> Lock:
        """Values are locked, not files, so that comments, layout and line ends are free."""
        values = {
            **{f"study/{name}": value for name, value in _declared(self.study).items()},
            **{f"cases/{case.id}": _identity(case) for case in self.cases},
            **{f"dossiers/{'/'.join(key)}": to_json(d) for key, d in self.dossiers.items()},
            **{f"prompts/{task}.md": template for task, template in self.templates.items()},
            **{f"schema/{task}": Contract(self.study, task).schema for task in self.templates},
            **{f"rendered/{name}": prompt for name, prompt in self.prompts.items()},
            "schedule": [slot.key for slot in self.slots],
        }
        return Lock({name: digests.of_json(value) for name, value in values.items()})


@dataclass(frozen=True)
class Collected:
    """A verified protocol and what came back, ready for the contract."""

    protocol: Protocol
    lock: str
    manifest: str
    texts: Mapping[Slot, str]
    failures: Mapping[Slot, str]  # for each slot without a text, why
    unexpected_files: Sequence[str] = ()


def draft(study: Study, library: Library | None = None) -> Protocol:
    """The protocol as the study's folder declares it now."""
    if study.replay:
        raise RepriseError(f"{study.name} was collected elsewhere, and can only be replayed.")
    library = library or Library(study, load_cases(study))
    return Protocol(study, library.cases, library.dossiers(), prompts.load_templates(study))


def frozen(study: Study) -> Protocol:
    """The protocol, if every prompt that it would send is exactly as frozen."""
    protocol = draft(study)
    _refuse_changes(study, require_record(study).lock.changes(protocol.lock))
    return protocol


def verify_inputs(protocol: Protocol) -> Lock:
    """The lock of the freeze, if the declarations, dossiers and schedule still match it."""
    lock = require_record(protocol.study).lock
    changes = lock.changes(protocol.lock)
    _refuse_changes(protocol.study, [line for line in changes if not line.startswith(_WORDING)])
    return lock


def declared_changes(study: Study, lock: Lock) -> list[str]:
    """How the settings and templates differ from a lock, which anyone can tell without the key."""
    caseless = Protocol(study, [], {}, prompts.load_templates(study))
    return [line for line in lock.changes(caseless.lock) if line.startswith(("study/", "prompts/"))]


def prompt_name(slot: Slot) -> str:
    return f"{slot.task}/{slot.condition}/{slot.case}"


def main_changes(changes: list[str]) -> list[str]:
    """A few lines, with causes before their consequences."""
    causes = [line for line in changes if not line.startswith(_WORDING)] or changes
    shown = sorted(causes, key=lambda line: line.startswith(("dossiers/", "schedule")))[:12]
    return shown + ([f"and {len(causes) - 12} more"] if len(causes) > 12 else [])


def _refuse_changes(study: Study, changes: list[str]) -> None:
    if not changes:
        return
    raise FirewallError(
        f"Version {study.version} of {study.name} is frozen, but since then:"
        + "".join(f"\n  - {line}" for line in main_changes(changes))
        + "\nUndo that, or give study.yaml a new `version` and run "
        f"`reprise panel freeze {study.name}`."
    )


def _declared(study: Study) -> dict[str, object]:
    """A default is left out, so that a setting added to Reprise voids no older lock."""
    free: Any = {"title": True, "post_hoc": True, "systems": {"__all__": {"endpoint": OPERATIONAL}}}
    declared = study.model_dump(mode="json", exclude=free, exclude_defaults=True)
    for section in ("thresholds", "seeds", "contract"):  # here even a default is a commitment
        declared.pop(section, None)
        values = getattr(study, section).model_dump(mode="json")
        declared |= {f"{section}.{key}": value for key, value in values.items()}
    return declared


def _identity(case: Case) -> dict[str, object]:
    return case.model_dump(mode="json", exclude=_INCIDENTAL, exclude_defaults=True)
