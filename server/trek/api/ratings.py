"""Elo ratings, from stored games or from a CSV file of results."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from trek.api.arguments import checked
from trek.api.backend import Db, open_backend
from trek.api.games import stored_name
from trek.errors import InputError
from trek.games.registry import AnyGame, find_game
from trek.inputs.text import keyword, quoted
from trek.log.archive import Query
from trek.log.ratings import RatingRow, rating_row, results_by_game
from trek.rating.csv_results import case_twins, read_results
from trek.rating.elo import DEFAULT_PRIOR, rate
from trek.rating.results import Results


@checked
def ratings(
    db: Db | None = None,
    *,
    game: AnyGame | None = None,
    tournament: str | None = None,
    from_csv: str | PathLike[str] | None = None,
    method: str = "ml",
    prior: float = DEFAULT_PRIOR,
    k: float = 32,
) -> list[RatingRow]:
    """Rates each game apart, and gives the highest Elo first. `from_csv` is read in place of `db`.

    `method` is `ml`, a fit with `prior` drawn games added to each bot, or `classic`, with `k`.
    """
    folders = {}
    if from_csv is not None:
        if tournament is not None:
            raise InputError("choose one of --from and --tournament")
        results = _from_sheet(Path(from_csv), game)
    else:
        kind = stored_name(db, game)
        with open_backend(db).archive() as archive:
            winner_only = tournament is not None and archive.scoring(tournament) == "winner"
            results = results_by_game(archive.games(Query(kind, tournament)), winner_only)
            folders = archive.folders()
    rows = [
        rating_row(rank, name or None, rating)
        for name in sorted(results)
        for rank, rating in enumerate(rate(results[name], method, prior, k), 1)
    ]
    if from_csv is not None:
        twins = {name or None: case_twins(each) for name, each in results.items()}
        rows = [_warned(row, twins[row.game].get(row.name)) for row in rows]
    rows = [_sourced(row, folders.get((row.name, row.version), row.name)) for row in rows]
    return sorted(rows, key=lambda row: -row.elo)


def _warned(row: RatingRow, twins: list[str] | None) -> RatingRow:
    if not twins:
        return row
    warning = (
        f"differs only by letter case from {', '.join(map(quoted, twins))}, which is rated apart"
    )
    return _noted(row, warning)


def _sourced(row: RatingRow, folder: str) -> RatingRow:
    return row if folder == row.name else _noted(row, f"from {folder}")


def _noted(row: RatingRow, note: str) -> RatingRow:
    return replace(row, note="; ".join(filter(None, [note, row.note])))


def _from_sheet(sheet: Path, game: AnyGame | None) -> dict[str, Results]:
    results = read_results(sheet)
    if game is None:
        return results
    game = game if isinstance(game, str) else find_game(game).name
    name = keyword(game)
    chosen = results.get(name, results.get(""))
    if chosen is None:
        raise InputError(f"{sheet}: has no results for the game {quoted(game)}")
    return {name: chosen}
