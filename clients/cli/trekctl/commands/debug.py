import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing

import click

from trek.errors import InputError
from trek.games.plain import enum_name
from trek.games.story import Story
from trek.match.chain import BadLog, Link, unchain
from trek.match.record import Output
from trek.match.referee import BEFORE_PLAY
from trek.match.replay import Replay
from trek.seats.seat import Bot
from trek.text import plural, quoted
from trek.v1.game_pb2 import Answer, Clock, FaultKind
from trek.v1.log_pb2 import LogEvent
from trekctl.local_run import built_bot, clock_option
from trekctl.options import json_option
from trekctl.output import note, say, say_json
from trekctl.source import Source, is_file, source_options

# Characters of a bot's output that `debug` keeps for one step.
_MAX_STEP_OUTPUT = 256 * 1024


@click.command()
@click.argument("game", metavar="ID")
@click.option("--seat", type=click.IntRange(0), metavar="N", help="Show only this seat.")
@click.option("--step", type=click.IntRange(0), metavar="N", help="Show only this step.")
@source_options
@json_option
def logs(game: str, seat: int | None, step: int | None, source: Source, as_json: bool) -> None:
    """Show what the bots printed during a game.

    Output stands beside the step that the bot was answering, with what it answered. Faults are
    shown too. ID may be a unique prefix, or `last`.

    \b
    Examples:
      trekctl logs last
      trekctl logs k3f9 --seat 0 --step 12
    """
    if is_file(game):
        raise InputError(f"{quoted(game)}: an exported game holds no bot's output; give an id")
    with source.archive() as archive:
        found = archive.find(game)
        game_id, names = found.game.game_id, [row.name for row in found.seats]
        _check_seat(seat, len(names))
        try:
            answers = _answers(archive.links(game_id))
        except BadLog as error:
            raise error.about(f"game {game_id}") from None
        texts: defaultdict[tuple[int, int], str] = defaultdict(str)
        for output in archive.outputs(game_id):
            texts[output.step, output.seat] += output.text
    faulted = {place for place, answer in answers.items() if answer.fault}
    shown = [
        Output(number, at, texts[at, number])
        for at, number in sorted(texts.keys() | faulted)
        if seat in (None, number) and step in (None, at)
    ]
    if as_json:
        say_json([_as_json(o, names[o.seat], answers.get((o.step, o.seat))) for o in shown])
        return
    if not shown:
        note(f"Nothing was printed{'' if seat is step is None else ' there'} in game {game_id}.")
    for output in shown:
        when = "Before its first turn" if output.step == BEFORE_PLAY else f"Step {output.step}"
        answer = answers.get((output.step, output.seat))
        say(f"{when}, [{output.seat}] {names[output.seat]}{_answered(answer)}")
        _say_output(output.text)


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
        _check_seat(seat, len(Replay(links).finish().started.players))
    spec = built_bot(bot, sandbox)
    opened = open_bot(spec, Clock(startup_ms=startup_ms), sandbox=sandbox)
    asyncio.run(_debug(links, seat, opened, as_json))


async def _debug(links: Sequence[Link], seat: int, bot: Bot, as_json: bool) -> None:
    from trek.seats.rerun import rerun

    replay = Replay(links)
    referee = replay.referee
    names = [player.name for player in referee.started.players]
    story, told = Story(referee.rules, names, [seat]), 0
    printed = _Printed()
    choices: list[dict[str, object]] = []
    differing: list[int] = []
    try:
        async with aclosing(rerun(replay, links, seat, bot, printed.add)) as answers:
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
                    was = _given(choice.recorded, choice.fault)
                    say(f"Step {choice.step} DIFFERS: {now}; in the game, {was}")
                    for line in story.draw():
                        say(line)
                else:
                    say(f"Step {choice.step}: {now}")
                _say_output(text)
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


def _check_seat(seat: int | None, seats: int) -> None:
    if seat is not None and seat >= seats:
        raise InputError(f"--seat {seat}: this game has seats 0 to {seats - 1}")


def _answers(links: Sequence[Link]) -> dict[tuple[int, int], Answer]:
    """By step and seat."""
    steps = (logged.resolved for logged in unchain(links, LogEvent))
    return {(step.step, answer.seat): answer for step in steps for answer in step.answers}


def _answered(answer: Answer | None) -> str:
    if answer is None:
        return ""
    given = _given(answer.action, enum_name(FaultKind, answer.fault))
    return f": {given}" + (f", {answer.think_us / 1000:,.1f} ms" if answer.think_us else "")


def _given(action: str | None, fault: str | None) -> str:
    if not fault:
        return action or ""
    return f"FAULT, {fault.replace('_', ' ')}" + (f" {quoted(action)}" if action else "")


def _illegal(action: str) -> str:
    return f"{quoted(action)}, which is not legal"


def _as_json(output: Output, name: str, answer: Answer | None) -> dict[str, object]:
    return {
        "step": None if output.step == BEFORE_PLAY else output.step,
        "seat": output.seat,
        "name": name,
        "action": answer and (answer.action or None),
        "fault": answer and enum_name(FaultKind, answer.fault),
        "output": output.text,
    }


def _say_output(text: str) -> None:
    for line in text.splitlines():
        say(f"  | {line.expandtabs(4)}")
