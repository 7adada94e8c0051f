"""Commands that fetch and read scores."""

import typer

app = typer.Typer()
