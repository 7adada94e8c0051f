"""The stage that writes the report."""

import typer

app = typer.Typer()


@app.command()
def report() -> None:
    from reprise.lab.layout import Layout
    from reprise.lab.report import write_report

    write_report(Layout())
    print("Wrote reports/index.html, and its tables to reports/tables/.")
