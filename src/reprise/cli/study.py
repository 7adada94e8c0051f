"""Commands of the representation study."""

import typer

app = typer.Typer()
