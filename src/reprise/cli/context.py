"""Stages of the experiments on context, which experiments/dvc.yaml calls."""

import typer

app = typer.Typer()


@app.command()
def infill() -> None:
    from reprise.lab.context import train_infillers

    train_infillers()


@app.command()
def intervention() -> None:
    from reprise.lab.context import run_experiment

    run_experiment("intervention")


@app.command()
def probe() -> None:
    from reprise.lab.context import run_experiment

    run_experiment("probe")
