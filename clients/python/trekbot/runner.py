"""The SDK's one entry point."""

import os
import sys
from collections.abc import Callable

from trek.errors import InputError, TrekError
from trekbot.callbacks import Callbacks, warn
from trekbot.turn import End, Start, Turn


def run(
    choose: Callable[[Turn], str],
    *,
    on_start: Callable[[Start], object] | None = None,
    on_end: Callable[[End], object] | None = None,
    max_games: int = 1,
) -> None:
    """Plays until the host has no more games. `choose` returns one of `turn.legal`.

    The host is the one in TREK_SERVER, with TREK_TOKEN and TREK_CA; without it, whoever speaks
    JSON lines on stdin. With `max_games` above 1 the calls for several games interleave, one at a
    time, and all their clocks run together.

    Trouble with the host ends the process with one line, and an exception in the bot with its
    traceback.
    """
    if max_games < 1:
        raise ValueError(f"max_games must be 1 or more, not {max_games}")
    bot = Callbacks(choose, on_start, on_end)
    try:
        if server := os.environ.get("TREK_SERVER"):
            _play_grpc(bot, max_games, server)
        else:
            from trekbot.lines import play_lines

            play_lines(bot)
    except TrekError as error:
        warn(str(error))
        sys.exit(error.exit_code)


def _play_grpc(bot: Callbacks, max_games: int, server: str) -> None:
    if not (token := os.environ.get("TREK_TOKEN")):
        raise InputError("TREK_SERVER is set but TREK_TOKEN is not: set it to your entrant's token")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # read when grpc is imported
    from trekbot.stream import Stream

    Stream(bot, max_games, server, token, os.environ.get("TREK_CA")).play()
