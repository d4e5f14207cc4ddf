"""What `play` and `duel` share: their options, and getting bots ready on this machine."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from trek.bots.build import build
from trek.bots.spec import BotSpec, distinct_names, parse_spec
from trek.errors import InputError
from trek.games.game import Game
from trek.games.registry import DEFAULT_GAME, GAMES, find_game
from trek.inputs.text import quoted
from trek.match.setup import DEFAULT_CLOCK, MAX_CLOCK_MS, clock_with, run_seed
from trek.v1.game_pb2 import Clock, Options
from trek.v1.log_pb2 import Origin, Started
from trekctl.output import note


@dataclass(frozen=True)
class Setting:
    game: Game
    options: Options
    clock: Clock
    seed: bytes
    sandbox: bool

    def template(self, origin: Origin.ValueType) -> Started:
        return Started(game=self.game.name, options=self.options, clock=self.clock, origin=origin)

    def built(self, bots: Sequence[str]) -> list[BotSpec]:
        specs = distinct_names(parse_spec(text, Path()) for text in bots)
        _build(specs, self.sandbox)
        return specs


def built_bot(text: str, sandbox: bool) -> BotSpec:
    spec = parse_spec(text, Path())
    _build([spec], sandbox)
    return spec


def _build(specs: Sequence[BotSpec], sandbox: bool) -> None:
    if sandbox:
        from trek.bots.sandbox import require

        require()
    for spec in specs:
        build(spec, sandbox, on_start=functools.partial(note, f"Building {spec.name}..."))


def clock_option(
    name: str, least: int, help: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        f"--{name.replace('_', '-')}",
        type=click.IntRange(least, MAX_CLOCK_MS),
        default=getattr(DEFAULT_CLOCK, name),
        show_default=True,
        metavar="MS",
        help=help,
    )


def setting_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a `setting` argument."""

    @click.option("--game", default=DEFAULT_GAME, show_default=True, help=" or ".join(GAMES))
    @click.option("--option", "pairs", multiple=True, metavar="K=V", help="One of the game's own.")
    @click.option("--seed", help="Makes deals and dice repeatable. Default: a secret random one.")
    @clock_option("move_ms", 1, "Time for each answer.")
    @clock_option("bank_ms", 0, "Time a game for answers that overrun.")
    @clock_option("startup_ms", 1, "Time for a bot to start.")
    @click.option("--sandbox", is_flag=True, help="Run the bots in the sandbox.")
    @functools.wraps(command)
    def with_setting(
        game: str, pairs: Sequence[str], seed: str | None, sandbox: bool, **arguments: Any
    ) -> None:
        times = {name: arguments.pop(name) for name in ("move_ms", "bank_ms", "startup_ms")}
        chosen = find_game(game)
        options = chosen.read_options(_options(pairs), Path())
        command(
            setting=Setting(chosen, options, clock_with(**times), run_seed(seed), sandbox),
            **arguments,
        )

    return with_setting


def _options(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--option {quoted(pair)} must be KEY=VALUE, such as max_rounds=50")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
