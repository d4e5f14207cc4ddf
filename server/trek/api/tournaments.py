"""Runs a tournament's file."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from trek.api.arguments import checked
from trek.api.backend import Db, open_backend
from trek.log.ratings import RatingRow
from trek.reporting import Notify, Progress, ignore
from trek.run.blocking import callback
from trek.run.executor import Parallelism
from trek.tournament.file import read_tournament


@checked
def run_tournament(
    file: str | PathLike[str],
    *,
    db: Db | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    cutoff: str | None = None,
    on_progress: Progress | None = None,
    on_note: Notify | None = None,
) -> list[RatingRow]:
    """Runs or resumes a tournament, and gives its standings. With no `db` its record is not kept.

    `on_progress` is called with the games played and the games in all. `on_note` is called with
    each line that the command would print meanwhile, such as why a bot was excluded.
    """
    parallelism, read = Parallelism(workers, cluster), read_tournament(Path(file))
    with ExitStack() as stack:
        if db is None:
            db = Path(stack.enter_context(TemporaryDirectory(prefix="trek-")), "trek.db")
        backend = open_backend(db, callback(on_note or ignore))
        return backend.run_tournament(read, parallelism, cutoff, callback(on_progress or ignore))[1]
