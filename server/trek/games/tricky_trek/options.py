"""Tricky Trek's options, their defaults and their limits."""

from collections.abc import Mapping
from pathlib import Path

from trek.errors import InputError
from trek.inputs.limits import check_range
from trek.v1.game_pb2 import Options
from trek.v1.tricky_trek_pb2 import TrickyTrekOptions

DEFAULT_ROUNDS = 200
MAX_ROUNDS = 10_000


def read_options(given: Mapping[str, object], folder: Path) -> Options:
    if not given:
        return Options(tricky_trek=TrickyTrekOptions(max_rounds=DEFAULT_ROUNDS))

    from trek.inputs.toml_files import Form, checked_form

    class OptionsForm(Form):
        remove_survivors: bool = False
        max_rounds: int = DEFAULT_ROUNDS

    form = checked_form(OptionsForm, given, "options")
    _check_rounds(form.max_rounds)
    return Options(tricky_trek=TrickyTrekOptions(**form.model_dump()))


def checked_options(options: Options) -> TrickyTrekOptions:
    if not options.HasField("tricky_trek"):
        raise InputError("options: these are not options of tricky-trek")
    _check_rounds(options.tricky_trek.max_rounds)
    return options.tricky_trek


def _check_rounds(max_rounds: int) -> None:
    check_range("options, max_rounds", max_rounds, 1, MAX_ROUNDS)
