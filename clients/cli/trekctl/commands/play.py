import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path

import click

from trek.bots.spec import BotSpec
from trek.log.database import open_to_write
from trek.log.index import Listing, listing
from trek.log.recorder import Recorder
from trek.match.record import GameRecord
from trek.rating.results import points
from trek.run.lineup import MAX_GAMES, Lineup, make_job
from trek.v1.log_pb2 import ORIGIN_PLAY, Fixture
from trekctl.human import Terminal
from trekctl.listings import game_json, outcome
from trekctl.local_run import Setting, setting_options
from trekctl.options import db_option, json_option
from trekctl.output import command_hint, progress_bar, say, say_json, say_table

# A longer run prints only its totals.
_MOST_LINES = 20


@click.command()
@click.argument("bots", nargs=-1, required=True, metavar="BOT BOT...")
@click.option("--games", type=click.IntRange(1, MAX_GAMES), default=1, help="How many to play.")
@setting_options
@db_option
@json_option
def play(bots: Sequence[str], games: int, setting: Setting, db: Path, as_json: bool) -> None:
    """Play games between bots.

    Seats rotate, and each deal is played once in each rotation. A BOT is [NAME=]SPEC, where SPEC
    is a folder with a bot.toml, builtin:random, builtin:greedy, builtin:search, human,
    grpc:COMMAND, or a command that speaks JSON lines.

    \b
    Examples:
      trekctl play mybot builtin:greedy --games 100
      trekctl play human builtin:search
      trekctl play "old=python3 bot.py --depth=2" "new=python3 bot.py --depth=3"
    """
    setting.game.check_seats(len(bots))
    specs = setting.built(bots)
    totals = _Totals()
    line_a_game = as_json or games <= _MOST_LINES or any(spec.kind == "human" for spec in specs)
    with progress_bar("Playing", hidden=line_a_game) as progress:

        def stored(record: GameRecord) -> None:
            game = listing(record)
            totals.add(game)
            progress(totals.games, games)
            if as_json:
                say_json(game_json(game))
            elif line_a_game:
                say(f"{game.game.game_id}  {outcome(game)}")

        asyncio.run(_play(specs, games, setting, db, stored))
    if not as_json:
        totals.say(db)


async def _play(
    specs: Sequence[BotSpec],
    games: int,
    setting: Setting,
    path: Path,
    stored: Callable[[GameRecord], None],
) -> None:
    seats = range(len(specs))
    template = setting.template(ORIGIN_PLAY)
    fixtures = (Fixture(deal=n // len(seats), rotation=n % len(seats)) for n in range(games))
    jobs = (make_job(template, setting.seed, fixture, seats) for fixture in fixtures)
    async with (
        Terminal() as terminal,
        Lineup(specs, setting.clock, sandbox=setting.sandbox, open_other=terminal.open) as lineup,
    ):
        await lineup.start()
        with open_to_write(path) as db, Recorder(db, stored) as recorder:
            async with aclosing(lineup.play(jobs)) as records:
                async for record in records:
                    recorder.add(record)


class _Totals:
    def __init__(self) -> None:
        self.games = 0
        self._wins: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()
        self._points: dict[str, float] = {}
        self._last = self._faulted = ""

    def add(self, game: Listing) -> None:
        self.games += 1
        self._last = game.game.game_id
        ranks = [seat.rank or 0 for seat in game.seats]
        for seat, won in zip(game.seats, points(ranks), strict=True):
            self._points[seat.name] = self._points.get(seat.name, 0) + won
            self._wins[seat.name] += won == 1
            self._faults[seat.name] += seat.faults
            if seat.faults:
                self._faulted = self._last

    def say(self, db: Path) -> None:
        if self.games > 1:
            best_first = sorted(self._points.items(), key=lambda item: -item[1])
            if self.games <= _MOST_LINES:
                say()
            say_table(
                ["Bot", ">Games", ">Wins", ">Score", ">Faults"],
                (
                    [
                        name,
                        self.games,
                        self._wins[name],
                        f"{won / self.games:.1%}",
                        self._faults[name],
                    ]
                    for name, won in best_first
                ),
            )
        say()
        say(f"Watch a game: {command_hint(db, 'replay', self._faulted or self._last)}")
        if self._faulted:
            say(f"See what the bots printed: {command_hint(db, 'logs', self._faulted)}")
