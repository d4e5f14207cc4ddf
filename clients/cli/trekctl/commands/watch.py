from collections.abc import Callable
from contextlib import suppress

import click

from trek.client.calls import Client, sendable
from trek.client.login import Login, arena_options
from trek.errors import InputError
from trek.games.plain import plain
from trek.games.registry import find_game
from trek.games.story import Story, describe_result
from trek.match.replay import public_events
from trek.v1.arena_pb2 import WatchedEvent, WatchRequest
from trekctl.listings import outcome
from trekctl.options import json_option
from trekctl.output import note, say, say_json
from trekctl.results import result_line


@click.command()
@click.argument("game", required=False, metavar="[ID]")
@click.option("--tournament", metavar="NAME", help="Only this tournament's games.")
@click.option(
    "--after",
    type=click.IntRange(0, 2**62),
    metavar="N",
    help="Go on after the event at this position; 0 is the very beginning.",
)
@arena_options
@json_option
def watch(
    game: str | None, tournament: str | None, after: int | None, login: Login, as_json: bool
) -> None:
    """Follow an arena's games live.

    With an ID it tells that game from its start to its end. Without, it shows each game as it
    starts and ends, until Ctrl-C. --json prints every event, a line each, with its position.
    Nothing is lost or repeated if the connection drops.

    \b
    Examples:
      trekctl watch
      trekctl watch k3f9
      trekctl watch --tournament spring-cup --after 0 --json
    """
    if game is not None and tournament is not None:
        raise InputError("name a game or a --tournament, not both")
    request = WatchRequest(after=after, tournament=sendable(tournament or ""))
    with Client(login) as client:
        client.caller()  # a wrong address is an error, and only a lost one is waited for
        show: Callable[[WatchedEvent], None] = _say_json
        if game is not None:
            request.game_id = client.find(game).game.game_id
        if not as_json and game is not None:
            show = _Narrator(after or 0).show
            request.ClearField("after")
        elif not as_json:
            show = _Ticker(client).show

        def follow() -> None:
            for page in client.stream(client.stub.Watch, request):
                for event in page.events:
                    show(event)
                    request.after = event.position
                request.after = page.position

        with suppress(KeyboardInterrupt):
            client.insist(follow)
            return
    note(f"Go on from here with --after {request.after}")


def _say_json(watched: WatchedEvent) -> None:
    place = {"position": watched.position, "game_id": watched.game_id, "seq": watched.seq}
    say_json({**place, "event": plain(watched.event), "hash": watched.hash.hex()})


class _Ticker:
    """A line when a game starts, and one when it ends."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._running: dict[str, tuple[str, list[str]]] = {}

    def show(self, watched: WatchedEvent) -> None:
        game_id, logged = watched.game_id, watched.event
        if logged.HasField("started"):
            game, names = logged.started.game, [each.name for each in logged.started.players]
            self._running[game_id] = game, names
            say(f"{game_id}  {game:11}  begins: {', '.join(names)}")
        elif logged.HasField("ended") and game_id in self._running:
            game, names = self._running.pop(game_id)
            say(f"{game_id}  {game:11}  {result_line(names, logged.ended.result)}")
        elif logged.HasField("ended"):
            listing = self._client.find(game_id)
            say(f"{game_id}  {listing.game.game:11}  {outcome(listing)}")


class _Narrator:
    """Tells one game. It must see every event, though it says nothing up to position `after`."""

    def __init__(self, after: int) -> None:
        self._after = after
        self._names: list[str] = []
        self._story: Story | None = None

    def show(self, watched: WatchedEvent) -> None:
        logged, lines = watched.event, []
        if self._story is None:
            started = logged.started
            game, self._names = find_game(started.game), [each.name for each in started.players]
            rules = game.rules(started.options, len(self._names), started.rules_version)
            self._story = Story(rules, self._names)
            seats = ", ".join(f"{seat} {name}" for seat, name in enumerate(self._names))
            lines += [f"{game.title}, game {watched.game_id}", f"Seats: {seats}", ""]
        for event in public_events(logged):
            lines += self._story.tell(event)
        if logged.HasField("ended"):
            lines += [*self._story.draw(), "", *describe_result(logged.ended.result, self._names)]
            lines.append(f"Receipt: {watched.hash.hex()}")
        for line in lines if watched.position > self._after else ():
            say(line)
