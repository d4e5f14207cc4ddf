"""One game's log, found by its id or read from an export, and written out again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trek.api.backend import Db, open_backend
from trek.errors import InputError
from trek.log.archive import Archive
from trek.log.database import is_database
from trek.log.export import export_lines, read_export
from trek.log.index import RUNNING
from trek.log.rulings import Rulings
from trek.match.chain import BadLog, Link, naming_log, unchain
from trek.match.masks import Masks
from trek.match.replay import opening
from trek.v1.log_pb2 import LogEvent


@contextmanager
def finished_log(game: str | Path, db: Db | None) -> Iterator[list[Link]]:
    """A BadLog raised inside is given the game's name."""
    if isinstance(game, Path) or is_file(game):
        with naming_log(str(game)):
            yield read_export(Path(game))
        return
    with open_backend(db).archive() as archive, stored_log(archive, game) as links:
        yield links


@contextmanager
def stored_log(archive: Archive, game: str) -> Iterator[list[Link]]:
    """As `finished_log`, for an id. The caller must check the chain."""
    row = archive.find(game).game
    if row.status == RUNNING:
        raise InputError(f"game {row.game_id} is still running; try `trekctl watch`")
    with naming_log(f"game {row.game_id}"):
        links = archive.links(row.game_id)
        if opening(unchain(links[:1], LogEvent)).game_id != row.game_id:
            raise BadLog(0, "it is the start of another game")
        yield links


def stored_rulings(game: str | Path, db: Db | None) -> Rulings:
    """All those of the record that holds the game. An export has none."""
    if isinstance(game, Path) or is_file(game):
        return Rulings()
    with open_backend(db).archive() as archive:
        return archive.rulings()


def stored_masks(game: str | Path, db: Db | None) -> Masks:
    return stored_rulings(game, db).masks


def is_file(game: str) -> bool:
    """Ids are letters and digits alone, so anything else is meant as a path."""
    if not game.isascii() or any(c in game for c in "./"):
        return True
    return game != "last" and 0 < len(game) < 256 and Path(game).is_file()


def check_seat(seat: int | None, seats: int) -> None:
    if seat is not None and seat not in range(seats):
        raise InputError(f"--seat {seat}: this game has seats 0 to {seats - 1}")


def exported(game: str, db: Db, html: bool = False) -> str:
    with finished_log(game, db) as links:
        if html:
            from trek.web.offline import single_file

            return single_file(links, stored_rulings(game, db))
        return "".join(export_lines(links))


def write_export(game: str, db: Db, path: Path) -> None:
    text = exported(game, db, html=path.suffix.lower() in (".html", ".htm"))
    try:
        if path.is_file():
            with path.open("rb") as old:
                is_sqlite = old.read(15) == b"SQLite format 3"
            if is_sqlite or path.name.endswith(("-wal", "-shm")) or is_database(path):
                raise InputError(f"{path}: is a database; name another file with -o")
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
