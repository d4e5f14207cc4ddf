"""What a game's bots printed, beside what they answered."""

from collections import defaultdict
from typing import NamedTuple

from trek.api.backend import Backend
from trek.api.logs import check_seat, is_file
from trek.errors import InputError
from trek.games.plain import enum_name
from trek.inputs.text import quoted
from trek.match.chain import BadLog, unchain
from trek.match.referee import BEFORE_PLAY
from trek.v1.game_pb2 import Answer, FaultKind
from trek.v1.log_pb2 import LogEvent


class StepOutput(NamedTuple):
    # None before the bot's first turn.
    step: int | None
    seat: int
    name: str
    action: str | None
    fault: str | None
    output: str
    think_us: int


def step_outputs(
    backend: Backend, game: str, seat: int | None, step: int | None
) -> tuple[str, list[StepOutput]]:
    """The game's id, and each step at which a bot printed or had a fault."""
    if is_file(game):
        raise InputError(f"{quoted(game)}: an exported game holds no bot's output; give an id")
    texts: defaultdict[tuple[int, int], str] = defaultdict(str)
    with backend.archive() as archive:
        found, seats = archive.find(game)
        check_seat(seat, len(seats))
        try:
            steps = [logged.resolved for logged in unchain(archive.links(found.game_id), LogEvent)]
        except BadLog as error:
            raise error.about(f"game {found.game_id}") from None
        for output in archive.outputs(found.game_id):
            texts[output.step, output.seat] += output.text
    answers = {(each.step, answer.seat): answer for each in steps for answer in each.answers}
    rows = []
    for at, number in sorted(texts.keys() | {key for key in answers if answers[key].fault}):
        if seat in (None, number) and step in (None, at):
            answer = answers.get((at, number), Answer())
            where = None if at == BEFORE_PLAY else at, number, seats[number].name
            given = answer.action or None, enum_name(FaultKind, answer.fault)
            rows.append(StepOutput(*where, *given, texts[at, number], answer.think_us))
    return found.game_id, rows
