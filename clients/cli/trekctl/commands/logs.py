from collections import defaultdict
from collections.abc import Sequence

import click

from trek.errors import InputError
from trek.games.plain import enum_name
from trek.inputs.text import quoted
from trek.match.chain import BadLog, Link, unchain
from trek.match.record import Output
from trek.match.referee import BEFORE_PLAY
from trek.v1.game_pb2 import Answer, FaultKind
from trek.v1.log_pb2 import LogEvent
from trekctl.listings import given, say_output
from trekctl.options import check_seat, json_option
from trekctl.output import note, say, say_json
from trekctl.source import Source, is_file, source_options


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
        check_seat(seat, len(names))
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
    if source.login is not None:
        note("An arena shows an entrant only what its own bot printed.")
    if not shown:
        note(f"No output to show{'' if seat is step is None else ' there'} in game {game_id}.")
    for output in shown:
        when = "Before its first turn" if output.step == BEFORE_PLAY else f"Step {output.step}"
        answer = answers.get((output.step, output.seat))
        say(f"{when}, [{output.seat}] {names[output.seat]}{_answered(answer)}")
        say_output(output.text)


def _answers(links: Sequence[Link]) -> dict[tuple[int, int], Answer]:
    """By step and seat."""
    steps = (logged.resolved for logged in unchain(links, LogEvent))
    return {(step.step, answer.seat): answer for step in steps for answer in step.answers}


def _answered(answer: Answer | None) -> str:
    if answer is None:
        return ""
    said = given(answer.action, enum_name(FaultKind, answer.fault))
    return f": {said}" + (f", {answer.think_us / 1000:,.1f} ms" if answer.think_us else "")


def _as_json(output: Output, name: str, answer: Answer | None) -> dict[str, object]:
    return {
        "step": None if output.step == BEFORE_PLAY else output.step,
        "seat": output.seat,
        "name": name,
        "action": answer and (answer.action or None),
        "fault": answer and enum_name(FaultKind, answer.fault),
        "output": output.text,
    }
