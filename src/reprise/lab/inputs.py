"""The first stage, which always runs: check the parameters, and digest what DVC cannot see."""

from reprise.evidence import digests, files
from reprise.lab import code, corpus, panel_inputs, seal
from reprise.lab.layout import Layout
from reprise.lab.params import Params


def write_inputs(lab: Layout, params: Params) -> None:
    inputs = {
        "source": corpus.source_digest(params.corpus.source),
        "corpus": code.digest("corpus"),
        "training": code.digest("training"),
        "comparison": digests.of_json([code.digest("comparison"), seal.ledger().keys()]),
        "panel": digests.of_json([code.digest("panel"), panel_inputs.digest(params.panel.study)]),
        "report": code.digest("report"),
    }
    for name, digest in inputs.items():
        files.write_bytes(lab.inputs / name, f"{digest}\n".encode())
