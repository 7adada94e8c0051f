"""The commands that dvc.yaml calls."""

import typer

app = typer.Typer(hidden=True)
