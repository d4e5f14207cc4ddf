from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import click

from trek.errors import InputError
from trek.games.plain import plain, unwrapped
from trek.games.registry import find_game
from trek.games.story import Story, describe_result
from trek.inputs.text import quoted
from trek.match.chain import head
from trek.match.referee import Referee
from trek.match.replay import Replayer
from trek.v1.game_pb2 import Result, View
from trek.v1.log_pb2 import Resolved
from trekctl.options import check_seat, json_option
from trekctl.output import say, say_json
from trekctl.source import Source, source_options


class _Step(NamedTuple):
    logged: Resolved
    legal: Mapping[int, Sequence[str]]
    view: View


@click.command()
@click.argument("game", metavar="ID|FILE")
@click.option("--seat", type=click.IntRange(0), metavar="N", help="Show only this seat's secrets.")
@click.option("--step", type=click.IntRange(0), metavar="N", help="Show only this step, in full.")
@source_options
@json_option
def replay(game: str, seat: int | None, step: int | None, source: Source, as_json: bool) -> None:
    """Re-run a game from its log and show it.

    ID may be a unique prefix, or `last`. A log that does not verify is not shown.

    \b
    Examples:
      trekctl replay last
      trekctl replay k3f9 --seat 1 --step 12
      trekctl replay game.jsonl --json
    """
    with source.log(game) as links:
        rerun = Replayer(links)
        referee = rerun.referee
        seats = len(referee.started.players)
        check_seat(seat, seats)
        steps = [
            _Step(logged, referee.legal, referee.rules.view(referee.state, seat))
            for logged in rerun.steps()
        ]
    if step is not None and step >= len(steps):
        had = f"steps 0 to {len(steps) - 1}" if steps else "no steps: nobody had to decide"
        raise InputError(f"--step {step}: this game has {had}")
    if as_json:
        shown = steps if step is None else steps[step : step + 1]
        say_json(_as_json(referee, shown, seat) | {"head": head(links).hex()})
        return
    names = [player.name for player in referee.started.players]
    story = Story(referee.rules, names, range(seats) if seat is None else [seat])
    say(f"{find_game(referee.started.game).title}, game {referee.game_id}")
    say("Seats: " + ", ".join(f"{number} {name}" for number, name in enumerate(names)))
    say()
    if step is None:
        lines = [*_whole(referee, story, steps, names), f"Verified. Receipt: {head(links).hex()}"]
    else:
        lines = [*_one_step(referee, story, steps[: step + 1], names, seat)]
    for line in lines:
        say(line)


def _whole(
    referee: Referee, story: Story, steps: Sequence[_Step], names: Sequence[str]
) -> Iterator[str]:
    for event in referee.started.events:
        yield from story.tell(event)
    for step in steps:
        for event in step.logged.events:
            lines = story.tell(event)
            if event.HasField("fault"):
                given = [a.action for a in step.logged.answers if a.seat == event.fault.seat]
                lines[-1] += f" at step {step.logged.step}"
                lines[-1] += f": it gave {quoted(given[0])}" if any(given) else ""
            yield from lines
    yield from story.draw()
    yield ""
    yield from describe_result(referee.result or Result(), names)


def _one_step(
    referee: Referee, story: Story, steps: Sequence[_Step], names: Sequence[str], seat: int | None
) -> Iterator[str]:
    *earlier, (logged, legal, _) = steps
    for events in [referee.started.events, *(step.logged.events for step in earlier)]:
        for event in events:
            story.tell(event)
    yield f"Before step {logged.step}"
    yield from story.draw()
    yield ""
    for answer in logged.answers:
        given = f"gave {quoted(answer.action)}" if answer.action else "gave nothing"
        yield f"  {names[answer.seat]} {given} after {answer.think_us / 1000:.1f} ms"
        if seat in (None, answer.seat) and answer.seat in legal:
            yield f"    legal: {' '.join(legal[answer.seat])}"
    yield ""
    yield "What followed"
    for event in logged.events:
        yield from story.tell(event, drawings=False)
    yield from story.draw()


def _as_json(referee: Referee, steps: Sequence[_Step], seat: int | None) -> dict[str, object]:
    started = referee.started
    return {
        "game_id": started.game_id,
        "game": started.game,
        "players": [player.name for player in started.players],
        "options": plain(unwrapped(started.options)),
        "events": [plain(event) for event in started.events],
        "steps": [
            {
                "legal": {str(s): list(legal[s]) for s in legal if seat in (None, s)},
                "view": plain(unwrapped(view)),
                **plain(logged),
            }
            for logged, legal, view in steps
        ],
        "view": plain(unwrapped(referee.rules.view(referee.state, seat))),
        **plain(referee.result or Result()),
    }
