"""Pages that need no server: a game as one file, and a tournament as a folder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from trek.errors import InputError, TrekError
from trek.log import tournaments
from trek.log.database import Database
from trek.log.index import FINISHED, Listing
from trek.match.chain import Link, naming_log
from trek.reporting import Progress
from trek.web import assets
from trek.web.frames import finished_replay
from trek.web.links import FolderLinks, Links
from trek.web.pages import GAMES_A_PAGE, LATEST_GAMES, ROWS_A_PAGE, Pages, page_count
from trek.web.queries import find_games, read_game, started_of
from trek.web.rating_group import TOURNAMENT, RatingGroup, Scope, Standings, bot_of
from trek.web.standings_cache import StandingsCache

# Marks a folder as ours, so that it may be written again.
_MARK = ".trekctl-site"
_PAGE_FILE = re.compile(r"(bot|games?|standings)-[a-z0-9]+\.html")


def single_file(links: list[Link], moment: str = "") -> str:
    """It opens at `moment`, such as `step=3&seat=0`. Raises BadLog unless the game verifies."""
    replay = finished_replay(links)
    return Pages(Links()).game(started_of(links), replay, moment)


def publish(
    db: Database, name: str, folder: Path, most_games: int, progress: Progress
) -> tuple[int, int]:
    """Writes a tournament with its latest games. Gives how many those are, and how many it has."""
    if folder.exists() and not (folder / _MARK).exists() and not _is_empty(folder):
        raise InputError(f"{folder}: already holds something else; name a new or empty folder")
    scope = Scope(TOURNAMENT, tournaments.find(db, name).name)
    group, standings = _rated(db, scope)
    games = find_games(db, scope.filters() | {"status": FINISHED}, most_games)
    links = FolderLinks(standings.bots, [listing.game.game_id for listing in games])
    written = set()
    try:
        (folder / "static" / "games").mkdir(parents=True, exist_ok=True)
        (folder / _MARK).touch()
        # The front page comes last, so that a site is never found before it is whole.
        for files in (
            _assets(links, standings.game),
            _replays(db, links, games, progress),
            _lists(links, scope, games, standings.games),
            _standings(db, links, group, standings, games[:LATEST_GAMES]),
        ):
            for file, text in files:
                if file is not None:
                    (folder / file).write_text(text, encoding="utf-8")
                    written.add(file)
        for path in list(folder.iterdir()):
            if _PAGE_FILE.fullmatch(path.name) and path.name not in written:
                path.unlink()
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    return len(games), standings.games


_Files = Iterator[tuple[str | None, str]]


def _is_empty(folder: Path) -> bool:
    """But for such as `.git`."""
    return folder.is_dir() and all(path.name.startswith(".") for path in folder.iterdir())


def _rated(db: Database, scope: Scope) -> tuple[RatingGroup, Standings]:
    cache = StandingsCache(only=scope.name)
    cache.read(db)
    group = cache.groups[scope]
    if group.stale:
        group.fit()
    if group.standings is None:
        raise TrekError(group.problem)
    while group.fit_past():
        pass
    return group, group.standings


def _assets(links: FolderLinks, game: str) -> _Files:
    yield links.asset("icon.svg"), assets.text("icon.svg")
    for drawn in None, game:
        yield links.asset(assets.script(drawn)), assets.joined(assets.script(drawn))
        for name in assets.styles(drawn):
            yield links.asset(name), assets.text(name)


def _replays(
    db: Database, links: FolderLinks, games: Sequence[Listing], progress: Progress
) -> _Files:
    for done, (game, _) in enumerate(games, 1):
        with naming_log(f"game {game.game_id}"):
            log = read_game(db, game.game_id)
            replay = log.replay()
        yield links.game(game.game_id), Pages(links).game(started_of(log.links), replay)
        progress(done, len(games))


def _lists(links: FolderLinks, scope: Scope, games: Sequence[Listing], total: int) -> _Files:
    last = page_count(len(games), GAMES_A_PAGE)
    for page in range(1, last + 1):
        html = Pages(links).games(
            games[(page - 1) * GAMES_A_PAGE : page * GAMES_A_PAGE],
            links.games_page(page - 1) if page > 1 else None,
            links.games_page(page + 1) if page < last else None,
            scope.filters(),
            published=len(games),
            total=total,
        )
        yield links.games_page(page), html


def _standings(
    db: Database,
    links: FolderLinks,
    group: RatingGroup,
    standings: Standings,
    latest: Sequence[Listing],
) -> _Files:
    scope, pages = group.scope, Pages(links)
    for row in standings.rows:
        filters = scope.filters() | {"bot": row.name, "status": FINISHED}
        own = find_games(db, filters, GAMES_A_PAGE)
        yield links.bot(scope, bot_of(row)), pages.bot(group, standings, row, own)
    for page in range(page_count(len(standings.rows), ROWS_A_PAGE), 0, -1):
        yield links.group(scope, page), pages.standings(scope, standings, page, latest)
