"""The `tournament` commands on an arena."""

import time
from datetime import datetime

from trek.client.calls import Client, sendable
from trek.client.login import Login
from trek.errors import InputError
from trek.inputs.text import plural
from trek.log.index import RUNNING
from trek.log.ratings import RatingRow
from trek.log.wire import rating_of
from trek.tournament.file import TournamentFile, blamed_on
from trek.v1 import arena_pb2 as pb
from trekctl.output import note, progress_bar

_POLL_SECONDS = 0.25
_NAMES_SHOWN = 10


def start(login: Login, file: TournamentFile, cutoff: str | None) -> str:
    """Waits for the cutoff, and for the submissions before it to be checked. Returns its name."""
    # A file that names no bots enters every entrant.
    named = file.settings.entries or file.bot_folders
    settings = file.arena_settings() if named else file.settings
    request = pb.StartTournamentRequest(settings=settings, cutoff_ms=_instant(cutoff))
    if file.seed is not None:
        note(f"{file.path}: seed is ignored; an arena always draws a secret one")
    with Client(login) as client:
        if not client.caller().organiser:
            raise InputError(
                "starting a tournament needs an organiser's token; give it with --token"
            )
        said = ""
        while True:
            with blamed_on(file.path):
                answer = client.insist(lambda: client.call(client.stub.StartTournament, request))
            if not answer.waiting:
                return request.settings.name
            if answer.waiting != said:
                note(f"Waiting to start: {answer.waiting}.")
            said, request.cutoff_ms = answer.waiting, answer.cutoff_ms
            time.sleep(1)


def follow(login: Login, name: str) -> tuple[str, list[RatingRow]]:
    """Until it is over, even across a restart of the arena. Returns a headline and standings."""
    with Client(login) as client, progress_bar(name) as progress:
        state = client.tournament(name)
        mentioned: set[str] = set()
        while state.status == RUNNING:
            progress(state.played, state.total)
            if missing := [bot for bot in state.missing if bot not in mentioned]:
                more = len(missing) - _NAMES_SHOWN
                names = ", ".join(missing[:_NAMES_SHOWN]) + (f" and {more:,} more" * (more > 0))
                note(f"Not connected, so forfeiting once the arena's wait is over: {names}")
                mentioned.update(missing)
            time.sleep(_POLL_SECONDS)
            state = client.insist(lambda: client.tournament(name))
        state = client.insist(lambda: client.tournament(name, standings=True))
    settings, games = state.settings, plural(state.played, "game")
    headline = f"{settings.name}: {settings.format} of {settings.game}, {games}, {state.status}"
    return headline, [rating_of(bot) for bot in state.standings]


def cancel(login: Login, name: str) -> None:
    with Client(login) as client:
        client.call(client.stub.CancelTournament, pb.CancelTournamentRequest(name=sendable(name)))


def withdraw(login: Login, name: str, bot: str, reason: str) -> None:
    request = pb.WithdrawBotRequest(name=sendable(name), bot=sendable(bot), reason=sendable(reason))
    with Client(login) as client:
        client.call(client.stub.WithdrawBot, request)


def _instant(text: str | None) -> int:
    if text is None:
        return 0
    try:
        milliseconds = round(datetime.fromisoformat(text.strip()).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        milliseconds = 0
    if milliseconds <= 0:
        raise InputError(
            "--cutoff must be a date and time such as 2031-05-01T17:00, which is in this "
            "machine's time zone, or 2031-05-01T17:00+02:00"
        )
    return milliseconds
