"""Options that several commands share."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from trek.errors import InputError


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


def json_or_csv(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `as_json` and `as_csv`, of which at most one is set."""

    @json_option
    @click.option("--csv", "as_csv", is_flag=True, help="Print CSV alone.")
    @functools.wraps(command)
    def with_one(**arguments: Any) -> None:
        if arguments["as_json"] and arguments["as_csv"]:
            raise InputError("choose one of --json and --csv")
        command(**arguments)

    return with_one


def check_seat(seat: int | None, seats: int) -> None:
    if seat is not None and seat >= seats:
        raise InputError(f"--seat {seat}: this game has seats 0 to {seats - 1}")
