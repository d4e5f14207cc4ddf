import asyncio
import signal

import click

from trek.bots.spec import BotSpec
from trek.client.calls import Client
from trek.client.login import Login, arena_options
from trek.client.relay import Relay
from trek.errors import InputError
from trek.inputs.text import plural
from trek.seats.local import open_bot
from trek.v1.game_pb2 import Clock
from trek.v1.play_pb2 import GameEnd, GameStart
from trekbot.callbacks import keep_receipt
from trekctl.local_run import built_bot, clock_option
from trekctl.options import json_option
from trekctl.output import note, say, say_json
from trekctl.results import result_json, result_line

_LEAVING_SECONDS = 10


@click.command()
@click.argument("bot")
@click.option("--games", type=click.IntRange(1), metavar="N", help="Leave after so many games.")
@click.option("--quiet", is_flag=True, help="Do not show what the bot prints.")
@clock_option("startup_ms", 1, "Time for the bot to start.")
@click.option("--sandbox", is_flag=True, help="Run the bot in the sandbox.")
@arena_options
@json_option
def connect(
    bot: str,
    games: int | None,
    quiet: bool,
    startup_ms: int,
    sandbox: bool,
    login: Login,
    as_json: bool,
) -> None:
    """Seat a local bot in an arena.

    It plays under your entrant's name, on the ladder and in your tournaments, and reconnects by
    itself. Each result is printed with its receipt, which `verify --head` takes. Ctrl-C leaves
    after the game under way; a second leaves at once.

    \b
    Examples:
      trekctl connect mybot
      trekctl connect builtin:greedy --games 5 --server 127.0.0.1:7711 --token TOKEN
    """
    with Client(login) as client:
        caller = client.caller()
    if not caller.name or caller.organiser:
        raise InputError(
            "playing needs an entrant's token; give it with --token or `trekctl login`"
        )
    spec = built_bot(bot, sandbox)
    played = 0

    def on_end(start: GameStart, end: GameEnd) -> bool:
        nonlocal played
        played += 1
        keep_receipt(end)
        if as_json:
            say_json(
                {
                    **result_json(start.game_id, start.game, start.players, end.result),
                    "seat": start.seat,
                    "head": end.head.hex(),
                }
            )
        else:
            outcome = result_line(start.players, end.result)
            say(f"{start.game_id}  {start.game:11}  {outcome}  receipt {end.head.hex()}")
        return games is None or played < games

    def on_output(text: str) -> None:
        for line in () if quiet else text.splitlines():
            note(f"  | {line.expandtabs(4)}")

    async def run() -> None:
        local = open_bot(spec, Clock(startup_ms=startup_ms), sandbox=sandbox)
        try:
            await local.ready()
            note(f"{spec.name} plays as {caller.name} on {login.server}. Ctrl-C leaves.")
            await _play(
                Relay(local, login, _games_at_once(spec, local.capacity), on_end, on_output)
            )
        finally:
            await local.close()

    asyncio.run(run())
    note(f"Left after {plural(played, 'game')}.")


def _games_at_once(spec: BotSpec, capacity: int) -> int:
    return 1 if spec.kind == "house" else capacity


async def _play(relay: Relay) -> None:
    loop = asyncio.get_running_loop()
    playing = asyncio.create_task(relay.run())

    def leave() -> None:
        relay.leave()
        loop.call_later(_LEAVING_SECONDS, playing.cancel)
        loop.add_signal_handler(signal.SIGINT, playing.cancel)

    for number in signal.SIGINT, signal.SIGTERM:
        loop.add_signal_handler(number, leave)
    await asyncio.wait([playing])
    if not playing.cancelled():
        playing.result()
