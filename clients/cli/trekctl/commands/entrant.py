import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from trek.arena import entrants
from trek.errors import InputError
from trek.inputs.csv_files import read_sheet, write_sheet
from trek.inputs.files import MEGABYTE
from trek.inputs.text import plural, quoted
from trek.log.database import open_to_amend, open_to_read, open_to_write
from trekctl.options import db_option, json_or_csv
from trekctl.output import note, say, say_json, say_table

_MAX_ROSTER_BYTES = 8 * MEGABYTE


@click.group()
def entrant() -> None:
    """Manage who may play in the arena.

    These work on the database file, also while the arena runs. A token is shown once: only its
    hash is stored.

    \b
    Examples:
      trekctl entrant add alice
      trekctl entrant add staff --organiser
      trekctl entrant import roster.csv > tokens.csv
    """


@entrant.command()
@click.argument("name")
@click.option("--organiser", is_flag=True, help="It runs tournaments, and does not play.")
@db_option
def add(name: str, organiser: bool, db: Path) -> None:
    """Add an entrant, and print its token."""
    with open_to_write(db, synced=True) as database:
        say(entrants.add(database, name, organiser))


@entrant.command("import")
@click.argument("roster", type=click.Path(path_type=Path), metavar="FILE.csv")
@db_option
def import_(roster: Path, db: Path) -> None:
    """Add a roster's entrants, and print their tokens as CSV.

    The roster needs a column called name. Those already entered are left as they are. If any row
    is bad, nobody is added.
    """
    rows = list(read_sheet(roster, ["name"], max_bytes=_MAX_ROSTER_BYTES))
    if not rows:
        raise InputError(f"{roster}: has no names under its header")
    lines: dict[entrants.Entrant | None, int] = {}
    added = []
    with open_to_write(db, synced=True) as database, database.transaction():
        for row in rows:
            try:
                known = entrants.lookup(database, row["name"])
                token = None if known else entrants.add(database, row["name"])
            except InputError as error:
                raise row.error("name", str(error)) from None
            found = entrants.find(database, row["name"])
            if (first := lines.setdefault(found, row.line)) != row.line:
                raise row.error("name", f"{quoted(found.name)} is also on line {first}; rename one")
            added += [(found.name, token)] if token else []
        # Before the commit, so that nobody is entered whose token could not be written out.
        write_sheet(sys.stdout, ["name", "token"], added)
        sys.stdout.flush()
    note(f"Added {plural(len(added), 'entrant')}; {len(rows) - len(added):,} already entered.")


@entrant.command("list")
@db_option
@json_or_csv
def list_(db: Path, as_json: bool, as_csv: bool) -> None:
    """List the entrants."""
    with open_to_read(db) as database:
        everyone = entrants.everyone(database)
    if as_json:
        say_json([each._asdict() for each in everyone])
    elif as_csv:
        write_sheet(sys.stdout, entrants.Entrant._fields, everyone)
    elif everyone:
        say_table(["Name", "Role", "Token", "Added (UTC)"], map(_cells, everyone))
    else:
        note("No entrants yet; `trekctl entrant add NAME` makes one.")


@entrant.command()
@click.argument("name")
@db_option
def revoke(name: str, db: Path) -> None:
    """Stop an entrant's token from working.

    Its streams end, and its submitted bot leaves the ladder. Its games stand.
    """
    with open_to_amend(db) as database:
        entrants.revoke(database, name)
    note(f"Revoked {name}. `trekctl entrant reset` lets it back in.")


@entrant.command()
@click.argument("name")
@db_option
def reset(name: str, db: Path) -> None:
    """Print a new token for an entrant, in place of its old one."""
    with open_to_amend(db) as database:
        say(entrants.reset(database, name))


def _cells(each: entrants.Entrant) -> list[str]:
    return [
        each.name,
        "organiser" if each.organiser else "entrant",
        "revoked" if each.revoked else "valid",
        f"{datetime.fromtimestamp(each.time, UTC):%Y-%m-%d %H:%M}",
    ]
