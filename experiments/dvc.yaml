# Experiments that a plain `dvc repro` leaves alone: `dvc repro experiments/dvc.yaml` runs them.
# No output is cached, since a bare `dvc pull` fails on a cached output that was never made.
# The metrics start as `{}`, since `dvc metrics diff` complains of a file that is missing.
stages:
  infill:
    desc: Train a model per seed to predict a target after reading both of its neighbours
    cmd: sh run reprise stage infill
    wdir: ..
    params:
      - experiments/context.yaml: [bars, seeds, conditions, train]
    deps:
      - data/inputs/context
      - data/corpus/pieces.parquet
      - data/training
    outs:
      - data/context:
          cache: false

  intervention:
    desc: Bits per event of the same targets, as their context is removed or shuffled
    cmd: sh run reprise stage intervention
    wdir: ..
    params: &params
      - corpus.source
      - experiments/context.yaml: [bars, seeds, conditions, train, passages]
    deps: &deps
      - data/inputs/context
      - data/inputs/report
      - data/corpus/pieces.parquet
      - data/training
      - data/context
    outs:
      - reports/intervention:
          cache: false
    metrics:
      - experiments/metrics/intervention.json:
          cache: false

  probe:
    desc: Whether a target belongs between its neighbours
    cmd: sh run reprise stage probe
    wdir: ..
    params: *params
    deps: *deps
    outs:
      - reports/probe:
          cache: false
    metrics:
      - experiments/metrics/probe.json:
          cache: false
