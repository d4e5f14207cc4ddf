import asyncio
from collections.abc import Sequence
from contextlib import aclosing

import click

from trek.games.story import Story
from trek.inputs.text import plural, quoted
from trek.match.chain import Link
from trek.match.replay import Replayer
from trek.table.seat import Bot
from trek.v1.game_pb2 import Clock
from trekctl.listings import given, say_output
from trekctl.local_run import built_bot, clock_option
from trekctl.options import check_seat, json_option
from trekctl.output import note, say, say_json
from trekctl.source import Source, source_options

# Characters of a bot's output that `debug` keeps for one step.
_MAX_STEP_OUTPUT = 256 * 1024


@click.command()
@click.argument("game", metavar="ID|FILE")
@click.argument("bot")
@click.option(
    "--seat", type=click.IntRange(0), required=True, metavar="N", help="The seat to take."
)
@clock_option("startup_ms", 1, "Time for the bot to start.")
@click.option("--sandbox", is_flag=True, help="Run the bot in the sandbox.")
@source_options
@json_option
def debug(
    game: str, bot: str, seat: int, startup_ms: int, sandbox: bool, source: Source, as_json: bool
) -> None:
    """Feed a bot a recorded game and show where it now differs.

    The bot gets the turns that the seat got, with no clock, so it can be held in a debugger. The
    game goes on as recorded whatever it answers. Nothing is stored.

    \b
    Examples:
      trekctl debug last --seat 0 mybot
      trekctl debug game.jsonl --seat 1 builtin:search
    """
    from trek.seats.local import open_bot

    with source.log(game) as links:
        check_seat(seat, len(Replayer(links).finish().started.players))
    spec = built_bot(bot, sandbox)
    opened = open_bot(spec, Clock(startup_ms=startup_ms), sandbox=sandbox)
    asyncio.run(_debug(links, seat, opened, as_json))


async def _debug(links: Sequence[Link], seat: int, bot: Bot, as_json: bool) -> None:
    from trek.check.debug import debug_seat

    replay = Replayer(links)
    referee = replay.referee
    names = [player.name for player in referee.started.players]
    story, told = Story(referee.rules, names, [seat]), 0
    if not as_json:
        others = ", ".join(f"{n} {name}" for n, name in enumerate(names) if n != seat)
        say(f"Seat {seat} was played by {names[seat]}; the others were {others}.")
    printed = _Printed()
    choices: list[dict[str, object]] = []
    differing: list[int] = []
    try:
        async with aclosing(debug_seat(replay, links, seat, bot, printed.add)) as answers:
            async for choice in answers:
                text = printed.take()
                choices.append(choice._asdict() | {"differs": choice.differs})
                differing += [choice.step] * choice.differs
                if as_json:
                    choices[-1]["output"] = text
                    continue
                for event in referee.events[told:]:
                    story.tell(event, drawings=False)
                told = len(referee.events)
                now = choice.action if choice.action in choice.legal else _illegal(choice.action)
                if choice.differs:
                    was = given(choice.recorded, choice.fault)
                    say(f"Step {choice.step} DIFFERS: {now}; in the game, {was}")
                    for line in story.draw():
                        say(line)
                else:
                    say(f"Step {choice.step}: {now}")
                say_output(text)
    finally:
        await bot.close()
        # After a crash, these are the words that explain it.
        for line in printed.take().splitlines():
            note(f"  | {line.expandtabs(4)}")
    if as_json:
        say_json({"game_id": referee.game_id, "seat": seat, "choices": choices})
    elif differing:
        count = f"{len(differing):,} of {plural(len(choices), 'choice')}"
        say(f"{bot.player.name} differs in {count}, first at step {differing[0]}.")
    elif choices:
        say(f"{bot.player.name} makes the same {plural(len(choices), 'choice')} as in the game.")
    else:
        say(f"Seat {seat} was never asked to choose in this game.")


class _Printed:
    """A bot's output since the last answer."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._room = _MAX_STEP_OUTPUT

    def add(self, text: str) -> None:
        if self._room >= 0:
            self._parts.append(text[: self._room])
            self._room -= len(text)

    def take(self) -> str:
        if self._room < 0:
            limit = f"{_MAX_STEP_OUTPUT // 1024} KB"
            self._parts.append(f"\n[trekctl: output past {limit} a step is not kept]\n")
        text, self._parts, self._room = "".join(self._parts), [], _MAX_STEP_OUTPUT
        return text


def _illegal(action: str) -> str:
    return f"{quoted(action)}, which is not legal"
