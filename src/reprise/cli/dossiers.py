"""Commands that find returns and make dossiers."""

import typer

app = typer.Typer()
