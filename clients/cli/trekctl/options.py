"""Options that several commands share."""

from pathlib import Path

import click

db_option = click.option(
    "--db",
    type=click.Path(path_type=Path),
    envvar="TREK_DB",
    default="trek.db",
    help="The database. Default: $TREK_DB, else ./trek.db.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV alone.")
