"""Echo-Tango's options, their defaults and their limits."""

from collections.abc import Mapping
from pathlib import Path

from trek.errors import InputError
from trek.games.echo_tango.board import check_board, default_board
from trek.inputs.limits import check_range
from trek.v1.echo_tango_pb2 import EchoTangoOptions
from trek.v1.game_pb2 import Options

DEFAULT_TURNS = 1000
MAX_TURNS = 10_000


def read_options(given: Mapping[str, object], folder: Path) -> Options:
    if not given:
        return Options(echo_tango=EchoTangoOptions(board=default_board(), max_turns=DEFAULT_TURNS))

    from trek.games.echo_tango.board_file import read_board
    from trek.inputs.toml_files import Form, checked_form

    class OptionsForm(Form):
        board: str | None = None
        max_turns: int = DEFAULT_TURNS

    form = checked_form(OptionsForm, given, "options")
    _check_turns(form.max_turns)
    if form.board == "":
        raise InputError("options, board: name a TOML file, or leave it out for the default board")
    board = default_board() if form.board is None else read_board(folder / form.board)
    return Options(echo_tango=EchoTangoOptions(board=board, max_turns=form.max_turns))


def checked_options(options: Options) -> EchoTangoOptions:
    if not options.HasField("echo_tango"):
        raise InputError("options: these are not options of echo-tango")
    _check_turns(options.echo_tango.max_turns)
    check_board(options.echo_tango.board, "options, board")
    return options.echo_tango


def _check_turns(max_turns: int) -> None:
    check_range("options, max_turns", max_turns, 1, MAX_TURNS)
