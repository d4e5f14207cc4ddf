"""The package as a whole: its names, its manual, its start-up and its refusals."""

import inspect
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import click
import numpy as np
import pytest

import trek
from trekctl.main import trekctl as root

MANUAL = (Path(__file__).parents[2] / "docs/library.md").read_text()
TWO = ["builtin:random", "builtin:random"]


def python(source):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_manuals_examples_run_as_written():
    printed = python("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)))
    assert re.match(r"mine lost \d+ of 100\nTricky Trek, game ", printed)


@pytest.mark.parametrize("name", trek.__all__)
def test_the_manual_lists_every_argument_and_field(name):
    thing = getattr(trek, name)
    assert thing.__doc__
    assert f"`{name}" in MANUAL
    if is_dataclass(thing):
        assert f"| `{name}` | {', '.join(f'`{each.name}`' for each in fields(thing))} |" in MANUAL
    elif inspect.isfunction(thing):
        [row] = re.findall(rf"^\| `{name}\((.*?) \| (.*?) \|", MANUAL, re.MULTILINE)
        assert re.findall(r"\w+", " ".join(row)) == list(inspect.signature(thing).parameters)


@pytest.mark.parametrize("name", ["play", "duel", "ratings", "replay"])
def test_defaults_are_the_commands(name):
    command = root.get_command(click.Context(root, **root.context_settings), name)
    flags = {each.name: each.to_info_dict()["default"] for each in command.params}
    for each in inspect.signature(getattr(trek, name)).parameters.values():
        if each.name in flags and each.name != "db" and each.default is not each.empty:
            assert (each.default or None) == (flags[each.name] or None), each.name


def test_importing_it_imports_nothing_and_the_sdk_nothing_heavy():
    probe = "import sys; before = {*sys.modules}; import %s; print(*{*sys.modules} - before)"
    assert python(probe % "trek").split() == ["trek"]
    heavy = {"asyncio", "grpc", "numpy", "pydantic", "sqlite3", "trek.games.registry"}
    assert heavy.isdisjoint(python(probe % "trekbot").split())


@pytest.mark.parametrize(
    ("mistake", "command"),
    [
        (lambda: trek.play(TWO, game="chess"), "play builtin:random builtin:random --game chess"),
        (lambda: trek.play(["builtin:gredy", TWO[0]]), "play builtin:gredy builtin:random"),
        (lambda: trek.play(TWO[:1]), "play builtin:random"),
        (lambda: trek.play(["nobot", TWO[0]]), "play nobot builtin:random"),
        (lambda: trek.play(TWO, options={"max_round": 3}), "play a b --option max_round=3"),
        (lambda: trek.duel(*TWO, elo0=5, elo1=0), "duel a b --elo0 5 --elo1 0"),
        (lambda: trek.run_tournament("cup.toml"), "tournament run cup.toml"),
        (lambda: trek.ratings("trek.db"), "ratings"),
        (lambda: trek.decisions("trek.db"), "games"),
        (lambda: trek.verify("trek.db"), "verify --all"),
        (lambda: trek.replay("game.jsonl"), "replay game.jsonl"),
        (lambda: trek.list_games(trek.Login()), "games --server"),
    ],
)
def test_bad_input_raises_the_commands_message(trekctl, tmp_path, mistake, command):
    with pytest.raises(trek.InputError) as caught:
        mistake()
    assert trekctl(*command.split(), code=2).stderr == f"Error: {caught.value}\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: trek.play("builtin:random"), "bots: must be a list or a dict, not str"),
        (lambda: trek.play([None, None]), "a bot: must be a function or text or a path"),
        (lambda: trek.play({"": len, "b": len}), "must be 1 to 64 printable characters"),
        (lambda: trek.play(["human", len]), "only in `trekctl play`"),
        (lambda: trek.play(TWO, games=0), "games: must be from 1 to 10,000,000, not 0"),
        (lambda: trek.play(TWO, games=1e3), "games: must be a whole number, not float"),
        (lambda: trek.play(TWO, move_ms=-1), "move_ms: must be from 1 to 3,600,000"),
        (lambda: trek.play(TWO, options="max_rounds=3"), "options: must be a dict"),
        (lambda: trek.play(TWO, db=trek.Login()), "db: must be text or a path, not Login"),
        (lambda: trek.duel(len, len, workers=2), "a function plays only in this process"),
        (lambda: trek.duel(*TWO, workers=0), "workers: must be from 1 to 256"),
        (lambda: trek.new_game(seats=9), "tricky-trek seats 2 to 5, not 9"),
        (lambda: trek.new_game(None), "game: must be text or a path or a class, not NoneType"),
        (lambda: trek.replay("last"), "name the database that holds the games, with db="),
        (lambda: trek.replay(trek.play(TWO)[0], seat=-1), "this game has seats 0 to 1"),
        (lambda: trek.replay(trek.play(TWO)), "or a GameResult, not list"),
        (lambda: trek.ratings(trek.Login("127.0.0.1:1", 5)), "db.token: must be text, not int"),
        (lambda: trek.verify("trek.db", games=[5]), "a game: must be text, not int"),
        (lambda: trek.list_games("trek.db", last=0), "last: must be from 1"),
    ],
)
def test_what_only_a_program_can_get_wrong_is_an_input_error(mistake, message):
    with pytest.raises(trek.InputError, match=re.escape(message)):
        mistake()


@pytest.mark.parametrize("name", [name for name in trek.__all__ if name.islower()])
def test_every_argument_of_the_wrong_type_is_named(name):
    parameters = inspect.signature(getattr(trek, name)).parameters
    needed = {key: "x" for key, each in parameters.items() if each.default is each.empty}
    if name == "play":
        needed["bots"] = TWO
    for key in parameters:
        with pytest.raises(trek.InputError, match=f"^{key}: must be .*, not object$"):
            getattr(trek, name)(**needed | {key: object()})


def test_numpys_numbers_are_numbers():
    assert len(trek.play(TWO, games=np.int64(2), seed=np.int32(1), move_ms=np.int64(5))) == 2
    assert trek.new_game(seats=np.int64(3), seed=np.int32(1)) == trek.new_game(seats=3, seed=1)
