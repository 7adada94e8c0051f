"""Where the representation study keeps things in a lab. dvc.yaml names the same paths."""

from pathlib import Path

from reprise import home


class Layout:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root = root or home.lab_root()
        self.params = root / "params.yaml"
        self.inputs = root / "data/inputs"
        self.source = root / "data/source"
        self.corpus = root / "data/corpus"
        self.training = root / "data/training"
        self.models = root / "models"
        self.lock = root / "metrics/arms.lock.json"
        self.arms = root / "metrics/arms.json"
        self.comparison = root / "metrics/comparison.json"
        self.curves = root / "data/curves.csv"
        self.figures = root / "reports/arms"
