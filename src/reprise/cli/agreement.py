"""Agreement statistics for anyone's ratings."""

import typer

app = typer.Typer()
