"""Options that several commands share."""

import os
from pathlib import Path

import click


def _hide_from_sandbox(context: click.Context, option: click.Parameter, db: Path) -> Path:
    # In the environment, so that workers know too. It may not exist yet when a bot starts.
    os.environ["TREK_SANDBOX_HIDES"] = os.path.realpath(db)
    return db


db_option = click.option(
    "--db",
    type=click.Path(path_type=Path),
    envvar="TREK_DB",
    default="trek.db",
    callback=_hide_from_sandbox,
    help="The database. Default: $TREK_DB, else ./trek.db.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV alone.")
