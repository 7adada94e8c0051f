"""The stage that writes the report."""

import typer

app = typer.Typer()


@app.command()
def report() -> None:
    from reprise.cli.stages import this_lab
    from reprise.lab.report import write_report

    write_report(*this_lab())
    print("Wrote reports/index.html, and its tables to reports/tables/.")
