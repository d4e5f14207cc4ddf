"""Where a command reads games from."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trek.client.login import Login, optional_arena
from trek.errors import InputError
from trek.log.archive import Archive, LocalArchive
from trek.log.database import Database, open_to_read
from trek.log.export import read_export
from trek.log.index import FINISHED
from trek.match.chain import BadLog, Link
from trekctl.options import db_option


@dataclass(frozen=True)
class Source:
    db: Path
    # With this, an arena is read instead.
    login: Login | None = None

    @contextmanager
    def archive(self) -> Iterator[Archive]:
        if self.login is None:
            with open_to_read(self.db) as db:
                yield LocalArchive(db)
        else:
            from trek.client.calls import Client

            with Client(self.login) as client:
                yield client

    @contextmanager
    def database(self, tournament: str | None = None, games: bool = True) -> Iterator[Database]:
        """Of an arena's, a copy of one tournament or of all, with or without the games."""
        if self.login is None:
            with open_to_read(self.db) as db:
                yield db
        else:
            from trek.client.calls import Client
            from trek.client.mirror import mirror

            with Client(self.login) as client, mirror(client, tournament, games) as db:
                yield db

    @contextmanager
    def log(self, game: str) -> Iterator[list[Link]]:
        """A finished game by id, or an export by path. A BadLog raised inside is given its name."""
        subject = game
        try:
            if is_file(game):
                yield read_export(Path(game))
                return
            with self.archive() as archive:
                row = archive.find(game).game
                if row.status != FINISHED:
                    raise InputError(f"game {row.game_id} is still running; try `trekctl watch`")
                subject = f"game {row.game_id}"
                links = archive.links(row.game_id)
            yield links
        except BadLog as error:
            raise error.about(subject) from None


def is_file(game: str) -> bool:
    """Ids are letters and digits alone, so anything else is meant as a path."""
    return not game.isascii() or any(c in game for c in "./") or (game != "last" and _exists(game))


def _exists(name: str) -> bool:
    return 0 < len(name) < 256 and Path(name).is_file()


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a `source` argument."""

    @db_option
    @optional_arena
    @functools.wraps(command)
    def with_source(db: Path, login: Login | None, **arguments: Any) -> None:
        command(source=Source(db, login), **arguments)

    return with_source
