"""The stage that writes the report."""

import typer

app = typer.Typer()
