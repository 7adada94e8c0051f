"""Commands that put a trained model to use."""

import typer

app = typer.Typer()
stages = typer.Typer()
