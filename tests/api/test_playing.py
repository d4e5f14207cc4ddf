"""`play` and `duel`, with functions in the seats."""

import asyncio
import json
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

import psutil
import pytest

import trek
from tests.needs import need_sandbox

SDK_BOT = "import trekbot\ntrekbot.run(lambda turn: turn.random.choice(turn.legal))\n"


def at_random(turn):
    return turn.random.choice(turn.legal)


def folder(name, protocol="stdio", source=SDK_BOT):
    Path(name).mkdir()
    Path(name, "bot.py").write_text(source)
    Path(name, "bot.toml").write_text(f'run = "python3 bot.py"\nprotocol = "{protocol}"\n')
    return Path(name)


def moves(result):
    return [[answer.action for answer in step.answers] for step in trek.replay(result)]


@pytest.mark.parametrize("game", ["tricky-trek", "echo-tango"])
def test_a_function_plays_as_it_does_under_trekbot_run(call, trekctl, game):
    folder("mine")
    played = call(trek.play, {"mine": at_random, "h": "builtin:greedy"}, game=game, games=3, seed=1)
    command = "play", "mine", "h=builtin:greedy", "--game", game, "--games", 3, "--seed", 1
    printed = [json.loads(line) for line in trekctl(*command, "--json").stdout.splitlines()]
    unlike = dict.fromkeys(["game_id", "head", "time", "versions"])
    assert [asdict(each) | unlike for each in played] == [each | unlike for each in printed]
    assert list(map(moves, played)) == list(map(moves, trek.list_games("trek.db")))


def test_with_no_db_nothing_is_left_or_printed(call, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("TREK_DB", "trek.db")
    [result] = call(trek.play, [at_random, "builtin:random"])
    assert call(trek.duel, "builtin:greedy", at_random, seed=1).stronger == "greedy"
    assert trek.replay(pickle.loads(pickle.dumps(result))).head == result.head
    assert list(tmp_path.iterdir()) == []
    assert capfd.readouterr() == ("", "")


def test_programs_play_beside_a_function_and_are_ended(call, capfd):
    bots = [at_random, folder("lines"), folder("stream", "grpc")]
    before = psutil.Process().children()
    for _ in range(2):
        played = call(trek.play, bots, games=2, options={"max_rounds": 3}, db="trek.db")
        assert [each.faults for each in played] == [[0, 0, 0]] * 2
    assert psutil.Process().children() == before
    assert trek.verify("trek.db").games == 4
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("db", [None, "trek.db"])
def test_logs_say_why_a_program_crashed(db):
    broken = folder("broken", source="import trekbot\ntrekbot.run(lambda turn: {}['boom'])")
    [result] = trek.play([at_random, broken], db=db)
    [said] = trek.logs(result)
    assert (said.name, said.step, said.fault) == ("broken", 0, "crash")
    assert "KeyError: 'boom'" in said.output


def test_a_function_may_run_an_event_loop_of_its_own():
    def choose(turn):
        return asyncio.run(asyncio.sleep(0, turn.legal[0]))

    assert trek.play([choose, at_random], options={"max_rounds": 2})[0].faults == [0, 0]


def test_bots_in_a_list_go_by_their_own_names():
    class Searcher:
        __call__ = staticmethod(at_random)

    bots = at_random, partial(at_random), lambda turn: turn.legal[0], Searcher(), "x=builtin:random"
    [result] = trek.play(bots, options={"max_rounds": 1})
    assert sorted(result.players) == ["Searcher", "at_random", "at_random-2", "lambda", "x"]


@pytest.mark.parametrize(
    "kind", [ZeroDivisionError, StopIteration, sqlite3.OperationalError, trek.InputError]
)
def test_an_exception_reaches_the_caller_as_it_was_raised(call, kind):
    raised, seen = kind("in the third game"), set()

    def fails(turn):
        seen.add(turn.game_id)
        if len(seen) == 3:
            raise raised from KeyError("the cause")
        return turn.legal[0]

    with pytest.raises(kind) as caught:
        call(trek.play, [fails, "builtin:random"], games=5, db="trek.db")
    assert caught.value is raised
    assert isinstance(raised.__cause__, KeyError)
    assert traceback.extract_tb(raised.__traceback__)[-1].name == "fails"
    assert raised.__notes__[0].startswith("in bot 'fails', seat ")
    assert len(trek.list_games("trek.db")) == 2


def test_an_illegal_action_is_a_fault_and_no_action_an_error():
    [result] = trek.play({"a": lambda turn: "elephant", "b": at_random})
    seat = result.players.index("a")
    assert (result.faults[seat], result.forfeits[seat]) == (3, "illegal_action")
    with pytest.raises(TypeError, match=r"must return one of .*, not None"):
        trek.duel(lambda turn: None, at_random)


def test_functions_and_callbacks_run_on_the_callers_thread(call):
    threads, heard = set(), []

    def choose(turn):
        threads.add(threading.get_ident())
        return turn.legal[0]

    def on_game(result):
        threads.add(threading.get_ident())
        heard.append(result)

    assert call(trek.play, [choose, choose], games=2, db="trek.db", on_game=on_game) == heard
    assert threads == {threading.get_ident()}


def test_a_function_may_itself_play_and_threads_may_play_at_once(call):
    def plays(turn):
        assert trek.play([at_random, at_random], options={"max_rounds": 1})
        return turn.legal[0]

    def run(_):
        return moves(call(trek.play, [plays, at_random], seed=1, options={"max_rounds": 3})[0])

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [run(0)] * 3


def test_a_slow_function_has_no_clock_and_costs_a_program_nothing():
    def slow(turn):
        time.sleep(0.6)
        assert turn.time_left_ms < 0
        return turn.legal[0]

    bots = {"slow": slow, "program": folder("lines")}
    [result] = trek.play(bots, options={"max_rounds": 1}, move_ms=500, bank_ms=0)
    assert result.faults == [0, 0]


INTERRUPTED = """
import asyncio, contextlib, sys, time, psutil, trek

def choose(turn):
    print("thinking", flush=True)
    time.sleep(0.2 if sys.argv[1] == "asyncio.run" else 1000)
    return turn.legal[0]

def play():
    try:
        trek.play([choose, "lines"], games=1000)
    except (KeyboardInterrupt, asyncio.CancelledError):
        print("interrupted", psutil.Process().children())

async def cell():
    play()

run = asyncio.run if sys.argv[1] == "asyncio.run" else asyncio.new_event_loop().run_until_complete
with contextlib.suppress(KeyboardInterrupt):
    play() if sys.argv[1] == "plainly" else run(cell())
"""


@pytest.mark.parametrize("how", ["plainly", "in a running loop", "asyncio.run"])
def test_ctrl_c_ends_the_bots_and_reaches_the_caller(how):
    folder("lines")
    command = [sys.executable, "-c", INTERRUPTED, how]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as script:
        script.stdout.readline()
        script.send_signal(signal.SIGINT)
        out, err = script.communicate(timeout=60)
    assert (out.splitlines()[-1], err) == ("interrupted []", "")


def test_the_sandbox_hides_a_database_made_inside_a_bots_folder():
    need_sandbox()
    peek = "import os, trekbot\ntrekbot.run(lambda t: os.path.exists('x.db') and '?' or t.legal[0])"
    bots = folder("spy", source=peek), at_random
    [result] = trek.play(bots, options={"max_rounds": 2}, db="spy/x.db", sandbox=True)
    assert result.faults == [0, 0]
    assert Path("spy/x.db").exists()


def test_a_duel_gives_what_the_command_prints(call, trekctl):
    bots = "builtin:greedy", "builtin:random"
    result = call(trek.duel, *bots, seed=2, seats=3, field=["builtin:random"], elo1=50)
    flags = "--seed", 2, "--seats", 3, "--field", "builtin:random", "--elo1", 50, "--json"
    assert (
        json.dumps(asdict(result), separators=(",", ":"))
        == trekctl("duel", *bots, *flags).stdout.strip()
    )


def test_a_long_duel_of_functions_stays_in_this_process(monkeypatch):
    monkeypatch.setattr("trek.run.executor._ALONE_SECONDS", 1e-9)
    monkeypatch.setattr("trek.run.executor.default_workers", lambda plan, seats: 2)
    assert trek.duel(lambda turn: turn.legal[0], at_random, max_games=10, seed=1).games == 10
