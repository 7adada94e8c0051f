"""Stages of the experiments on context."""

import typer

app = typer.Typer()
