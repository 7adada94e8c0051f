"""What the panel's stages read and report. It imports little, since every `./run` calls it."""

from pathlib import Path

from reprise import home
from reprise.evidence import digests
from reprise.evidence.files import read_json
from reprise.panel import cases
from reprise.panel.study import Study, load_study

SOURCES_FOLDER = "data/panel/sources"
STATISTICS = "data/panel/statistics.json"
FIGURES = "reports/panel"


def digest(name: str) -> str:
    """Covers the ledger, and what git may not hold: the key, the sheets and users' own files."""
    study = load_study(name)
    places = [cases.FILE, f"versions/{study.version}/adjudication", *sorted(inputs_of(study))]
    ledger = home.lab_root() / "ledger" / "calls" / study.name / study.version
    return digests.of_json([_digest_of(path) for path in (ledger, *map(study.folder.find, places))])


def inputs_of(study: Study) -> set[str]:
    """Names of pinned sources, and paths from the study's folder."""
    if study.replay:
        return {study.replay.source}
    music = (case.source or case.score or case.dossier for case in cases.load_cases(study))
    return {*filter(None, music), *study.reference}


def summary() -> str:
    """The panel's result in a few lines, or nothing if it has not run."""
    metrics = home.lab_root() / "metrics"
    if not ((metrics / "panel.json").exists() and (metrics / "gates.json").exists()):
        return ""
    panel, gates = read_json(metrics / "panel.json"), read_json(metrics / "gates.json")
    lines = [f"Panel: {panel['study']} ({panel['kind']})", *_reading(panel, gates)]
    if "post_hoc" in panel:
        lines += ["Post hoc reading, chosen after the replies were seen"]
        lines += _reading(panel["post_hoc"], gates["post_hoc"])
    return "\n".join(lines)


def _reading(panel: dict, gates: dict) -> list[str]:
    alphas = {**panel["within"], "across systems": panel["pooled"]}
    outcomes = {name: str(v).lower() for name, v in gates.items() if not isinstance(v, dict)}
    return [
        f"  {panel['valid']} of {panel['scheduled']} replies valid",
        *(f"  α {name}: {_interval(**a)}" for name, a in alphas.items() if a["alpha"] != "n/a"),
        "  identification: " + ", ".join(f"{k} {n}" for k, n in panel["identification"].items()),
        "  gates: " + ", ".join(f"{name} {outcome}" for name, outcome in outcomes.items()),
    ]


def _interval(alpha: float | str, lo: float | str, hi: float | str) -> str:
    alpha, lo, hi = (v if isinstance(v, str) else f"{v:.3f}" for v in (alpha, lo, hi))
    return alpha if alpha == "undefined" else f"{alpha} ({lo} to {hi})"


def _digest_of(path: Path) -> str | None:
    if path.is_dir():
        return digests.of_folder(path)
    return digests.of_file(path) if path.is_file() else None
