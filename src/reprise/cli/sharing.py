"""Commands that start, share and audit a lab."""

import typer

app = typer.Typer()
