"""Fills in the templates. The server, a published folder and a single file share these pages."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trek.games.registry import GAMES
from trek.inputs.text import plural, printable
from trek.log.index import Listing
from trek.log.ratings import RatingRow
from trek.rating.elo import Rating
from trek.v1.log_pb2 import ORIGIN_LADDER, Started
from trek.web import assets, charts
from trek.web.frames import Json
from trek.web.links import Links, address
from trek.web.rating_group import (
    LADDER,
    RATINGS,
    TOURNAMENT,
    BotActivity,
    RatingGroup,
    Scope,
    Standings,
    bot_of,
)
from trek.web.security import POLICY

ROWS_A_PAGE = 100
GAMES_A_PAGE = 50
LATEST_GAMES = 8
_CROSSTABLE_BOTS = 20
_MOST_VERSIONS = 12


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "count": "{:,}".format,
        "duration": _duration,
        "game_title": lambda name: GAMES[name].title if name in GAMES else name,
        "moment": _moment,
        "plural": plural,
        "points": lambda points: f"{points:,.1f}".removesuffix(".0"),
        "printable": printable,
        "words": lambda word: (word or "").replace("_", " ").replace("-", " "),
    }
    environment.globals |= {
        "Axis": charts.Axis,
        "Scope": Scope,
        "address": address,
        "assets": assets,
        "bot_of": bot_of,
        "GAMES": GAMES,
    }
    for name in environment.list_templates():
        environment.get_template(name)
    return environment


def _duration(micros: float) -> str:
    return f"{micros / 1e6:.1f} s" if micros >= 1e6 else f"{micros / 1000:.1f} ms"


def _moment(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


class Pages:
    def __init__(self, links: Links) -> None:
        self.links = links

    def render(self, template: str, drawn: str | None = None, /, **values: object) -> str:
        """`drawn` is the game whose player the page holds."""
        policy = POLICY if self.links.home() else _inline_policy(drawn)
        page = templates().get_template(f"{template}.html")
        return page.render(values, page=template, links=self.links, drawn=drawn, policy=policy)

    def notice(self, title: str, text: str, hints: Sequence[str] = ()) -> str:
        """`hints` are commands to try."""
        return self.render("notice", title=title, text=text, hints=hints)

    def standings(
        self,
        scope: Scope,
        standings: Standings,
        page: int,
        latest: Sequence[Listing],
        running: Sequence[Listing] = (),
        siblings: Sequence[Scope] = (),
    ) -> str:
        last = page_count(len(standings.rows), ROWS_A_PAGE)
        page = min(page, last)
        return self.render(
            "standings",
            scope=scope,
            standings=standings,
            rows=standings.rows[(page - 1) * ROWS_A_PAGE : page * ROWS_A_PAGE],
            earlier=self.links.group(scope, page - 1) if page > 1 else None,
            later=self.links.group(scope, page + 1) if page < last else None,
            crossed=standings.rows[:_CROSSTABLE_BOTS],
            by_name={row.name: row for row in standings.rows},
            latest=latest,
            running=running,
            siblings=siblings,
        )

    def bot(
        self,
        group: RatingGroup,
        standings: Standings,
        row: RatingRow,
        latest: Sequence[Listing],
        siblings: Sequence[Scope] = (),
    ) -> str:
        bot = bot_of(row)
        ratings: list[tuple[int, Rating | RatingRow]] = [
            (games, past[bot])
            for games, past in sorted(group.past.items())
            if bot in past and games < standings.games
        ]
        scores = ((other, standings.score(row, other)) for other in standings.rows)
        opponents = [(other, score) for other, score in scores if score.games]
        return self.render(
            "bot",
            scope=group.scope,
            standings=standings,
            row=row,
            history=charts.history([*ratings, (standings.games, row)]),
            opponents=opponents[:ROWS_A_PAGE],
            opponent_count=len(opponents),
            activity=group.activity.get(bot) or BotActivity(),
            versions=[each for each in standings.bots if each[0] == row.name][-_MOST_VERSIONS:],
            latest=latest,
            siblings=siblings,
        )

    def games(
        self,
        games: Sequence[Listing],
        newer: str | None,
        older: str | None,
        filters: Mapping[str, str | None],
        **values: object,
    ) -> str:
        return self.render(
            "games", games=games, newer=newer, older=older, filters=filters, **values
        )

    def game(self, started: Started, replay: Json, moment: str = "") -> str:
        if started.tournament:
            scope = Scope(TOURNAMENT, started.tournament)
        else:
            scope = Scope(LADDER if started.origin == ORIGIN_LADDER else RATINGS, started.game)
        return self.render(
            "game", started.game, started=started, replay=replay, scope=scope, opens_at=moment
        )


def page_count(items: int, size: int) -> int:
    return max(1, -(-items // size))


def _inline_policy(game: str | None) -> str:
    """Allows just the script and styles that a single file carries."""

    def allowed(source: str) -> str:
        return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

    styles = " ".join(allowed(assets.text(name)) for name in assets.styles(game))
    script = allowed(assets.joined(assets.script(game)))
    return f"default-src 'none'; script-src {script}; style-src {styles}; base-uri 'none'"
