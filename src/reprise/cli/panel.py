"""A panel's life."""

import typer

app = typer.Typer(help="Create, freeze, collect and follow a panel study.", no_args_is_help=True)
