"""What the server answers at each address. These run in threads, each with a short connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from trek.errors import InputError
from trek.games.registry import GAMES, find_game
from trek.inputs.text import normal_name, quoted
from trek.log import tournaments
from trek.log.database import Database, open_to_read
from trek.log.export import export_lines
from trek.log.index import FINISHED, RUNNING, Listing
from trek.match.chain import BadLog
from trek.web.links import ServedLinks, address
from trek.web.pages import GAMES_A_PAGE, LATEST_GAMES, ROWS_A_PAGE, Pages, page_count
from trek.web.queries import FILTERS, Filters, find_games, read_game, started_of
from trek.web.rating_group import KINDS, LADDER, TOURNAMENT, RatingGroup, Scope, Standings, bot_of
from trek.web.standings_cache import CacheUpdater

_RUNNING_GAMES = 12
_HOME_TOURNAMENTS = 6
_MOST_SIBLINGS = 8
# How long a page waits for the first ratings before it goes without.
_PATIENCE_SECONDS = 0.05
_PLAY = "trekctl play builtin:greedy builtin:random --games 10"


class Notice(Exception):
    """Stands in for the page that was asked for. `hints` are commands to try."""

    def __init__(self, status: int, title: str, text: str, *hints: str) -> None:
        super().__init__(text)
        self.status, self.title, self.text, self.hints = status, title, text, hints


class Site:
    def __init__(self, db_path: Path) -> None:
        self.updater = CacheUpdater(db_path)
        self.pages = Pages(ServedLinks())
        self._path = db_path

    def home(self, request: Request) -> str:
        with self._open() as db:
            rows = tournaments.all_rows(db)[::-1]
            running, latest = self._running_and_latest(db, {})
        if not (rows or running or latest):
            raise self._empty()
        self.updater.ready.wait(_PATIENCE_SECONDS)
        return self.pages.render(
            "home",
            tournaments=rows[:_HOME_TOURNAMENTS],
            tournament_count=len(rows),
            groups=self.updater.cache.groups,
            running=running,
            latest=latest,
        )

    def tournaments(self, request: Request) -> str:
        with self._open() as db:
            rows = tournaments.all_rows(db)[::-1]
        if not rows:
            hints = "trekctl init", "trekctl tournament run FILE"
            raise Notice(200, "No tournaments yet", "One shows here as soon as it starts.", *hints)
        last = page_count(len(rows), ROWS_A_PAGE)
        page = min(_number(request, "page") or 1, last)
        return self.pages.render(
            "tournaments",
            tournaments=rows[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE],
            groups=self.updater.cache.groups,
            newer=f"/tournaments?page={page - 1}" if page > 1 else None,
            older=f"/tournaments?page={page + 1}" if page < last else None,
        )

    def standings(self, request: Request) -> str:
        kind = request.scope["path"].strip("/")
        with self._open() as db:
            if kind == TOURNAMENT:
                name = request.query_params.get("name", "")
                scope, siblings = Scope(kind, tournaments.find(db, name).name), []
            else:
                self._await_ratings()
                siblings = [scope for scope in self.updater.cache.groups if scope.kind == kind]
                game = request.query_params.get("game")
                default = siblings[0].name if siblings else next(iter(GAMES))
                scope = Scope(kind, find_game(game or default).name)
            _, standings = self._fitted(scope)
            running, latest = self._running_and_latest(db, scope.filters())
        page = _number(request, "page") or 1
        return self.pages.standings(scope, standings, page, latest, running, siblings)

    def bot(self, request: Request) -> str:
        query = request.query_params
        name = normal_name(query.get("name", ""))
        with self._open() as db:
            self._await_ratings()
            played = [
                scope
                for scope, group in self.updater.cache.groups.items()
                if group.standings and any(row.name == name for row in group.standings.rows)
            ]
            played.sort(key=lambda scope: KINDS.index(scope.kind))
            asked = [Scope(kind, query[kind]) for kind in KINDS if kind in query]
            scope = next(iter(asked or played), None)
            if scope is None or scope not in played:
                where = "there" if played else "yet"
                raise InputError(f"no bot named {quoted(name)} has finished a game {where}")
            group, standings = self._fitted(scope)
            latest = find_games(db, scope.filters() | {"bot": name}, LATEST_GAMES)
        versions = [row for row in standings.rows if row.name == name]
        newest = max(versions, key=lambda row: standings.bots[bot_of(row)])
        # A link that names a scope also names the version, even if that is none.
        wanted = query.get("version") if asked else query.get("version", newest.version)
        row = next((row for row in versions if row.version == wanted), newest)
        general = [each for each in played if each.kind != TOURNAMENT]
        siblings = dict.fromkeys([*general, *played[-_MOST_SIBLINGS:], scope])
        return self.pages.bot(group, standings, row, latest, list(siblings))

    def games(self, request: Request) -> str:
        query = request.query_params
        filters = {name: query.get(name, "").strip() or None for name in FILTERS}
        after, before = query.get("after") or None, query.get("before") or None
        with self._open() as db:
            found = find_games(db, filters, GAMES_A_PAGE + 1, before or after, not before)
            names = [row.name for row in tournaments.all_rows(db)[::-1][:ROWS_A_PAGE]]
        games, more = found[:GAMES_A_PAGE], len(found) > GAMES_A_PAGE
        if before:
            games.reverse()
        newer = older = None
        if games and (more if before else after):
            newer = address("/games", filters | {"before": games[0].game.game_id})
        if games and (before or more):
            older = address("/games", filters | {"after": games[-1].game.game_id})
        return self.pages.games(games, newer, older, filters, tournaments=names)

    def game(self, request: Request) -> str:
        with self._game(request) as db:
            log = read_game(db, request.path_params["id"])
            replay = log.replay()
        return self.pages.game(started_of(log.links), replay)

    def frames(self, request: Request) -> Response:
        """What a running game has added since event `from`, or all of it once it is over."""
        first = _number(request, "from")
        with self._game(request) as db:
            log = read_game(db, request.path_params["id"])
            if log.row.status != FINISHED and len(log.links) <= first:
                return Response(status_code=204)
            return JSONResponse(log.replay(first))

    def download(self, request: Request) -> Response:
        with self._game(request) as db:
            log = read_game(db, request.path_params["id"])
            if log.row.status != FINISHED:
                raise InputError("this game is still running; its log comes when it ends")
            return Response("".join(export_lines(log.links)), media_type="application/jsonl")

    def watch(self, request: Request) -> Response:
        """Leads to a running game, or else the latest; its page comes back here when it ends."""
        filters = {name: request.query_params.get(name) or None for name in FILTERS}
        with self._open() as db:
            games = find_games(db, filters | {"status": RUNNING}, 1) or find_games(db, filters, 1)
        if not games:
            raise self._empty()
        game = ServedLinks().game(games[0].game.game_id)
        return RedirectResponse(address(game, filters | {"watch": 1}))

    def _running_and_latest(
        self, db: Database, filters: Filters
    ) -> tuple[list[Listing], list[Listing]]:
        return (
            find_games(db, {**filters, "status": RUNNING}, _RUNNING_GAMES),
            find_games(db, {**filters, "status": FINISHED}, LATEST_GAMES),
        )

    def _await_ratings(self) -> None:
        if not self.updater.ready.wait(_PATIENCE_SECONDS):
            raise _rating()

    def _fitted(self, scope: Scope) -> tuple[RatingGroup, Standings]:
        self._await_ratings()
        group = self.updater.cache.groups.get(scope)
        if problem := (group and group.problem) or self.updater.problem:
            raise Notice(500, "No standings can be shown", problem, "trekctl verify --all")
        if group and group.standings:
            return group, group.standings
        if group or scope.kind == TOURNAMENT:
            raise _rating()
        if scope.kind == LADDER:
            text = "An arena plays its ladder among the bots that are connected or submitted."
            raise Notice(200, "No ladder games yet", text, "trekctl serve --web")
        raise Notice(200, "Nothing to rate yet", "Ratings come with the first game.", _PLAY)

    @contextmanager
    def _game(self, request: Request) -> Iterator[Database]:
        try:
            with self._open() as db:
                yield db
        except BadLog as error:
            text = f"It may not be what was played, so it is not shown. See {error}."
            hint = f"trekctl verify {request.path_params['id'].strip()}"
            raise Notice(500, "This game's log does not verify", text, hint) from None

    def _open(self) -> Database:
        try:
            return open_to_read(self._path)
        except InputError as error:
            if not self._path.exists() or str(error).endswith("no games yet"):
                raise self._empty() from None
            raise Notice(500, "The database cannot be read", str(error)) from None

    def _empty(self) -> Notice:
        text = f"Games show here as soon as they are in {self._path.name}. To play some:"
        return Notice(200, "No games yet", text, _PLAY)


def _rating() -> Notice:
    return Notice(202, "Rating the games…", "This page fills in by itself in a moment.")


def _number(request: Request, name: str) -> int:
    text = request.query_params.get(name) or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Notice(400, "This address is wrong", f"{name} must be a number, not {quoted(text)}")
    return int(text)
