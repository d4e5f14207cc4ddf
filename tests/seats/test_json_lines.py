import asyncio
import itertools
import json
import os
from collections import Counter

import psutil
import pytest

import trek
from tests.outside.files import rules_file
from tests.seats.helpers import alive, clock, faults, output, play, setup, unruly
from trek.bots.spec import parse_spec
from trek.match.replay import Replayer
from trek.process.child import MAX_UNREAD_BYTES, Child
from trek.process.launch import Launch
from trek.seats import json_lines
from trek.seats.local import open_bot
from trek.table.play import play_game
from trek.table.seat import MAX_ACTION_LENGTH, BrokenBot

RIVAL = "builtin:greedy"


def test_the_lines_are_those_of_the_protocol(tmp_path):
    [record] = play(tmp_path, f'a=sh -c "tee lines | {unruly("sound")}"', RIVAL)
    hello, start, turn, *_, end = map(json.loads, (tmp_path / "lines").read_text().splitlines())
    assert hello == {"type": "hello", "id": 0, "protocol": 1}
    assert 0 <= start.pop("bot_seed") < 2**31
    assert start == {
        "type": "start",
        "game_id": "game0",
        "game": "tricky-trek",
        "seat": 0,
        "players": ["a", "greedy"],
        "options": {"remove_survivors": False, "max_rounds": 5},
    }
    assert turn.pop("view").keys() >= {"round", "row", "lions", "stomach"}
    assert [list(event) for event in turn.pop("events")] == [["deal"]]
    assert turn.pop("legal")[0] == "butterfly"
    times = {"time_ms": 60_000, "bank_ms": 0}
    assert turn == {"type": "turn", "id": 1, "game_id": "game0", "seat": 0, "step": 0, **times}
    assert end.pop("events")[-1]["move"].keys() == {"seat", "spent", "backward", "ate"}
    result = {"ranks": record.result.ranks, "scores": [], "head": record.links[-1][1].hex()}
    assert end == {"type": "end", "game_id": "game0", **result}


def test_any_text_of_an_outside_game_reaches_the_bot(tmp_path, monkeypatch):
    odd = """
    class Text(str): ...

    def legal(self, state):
        return {seat: [*map(self.Text, each)] for seat, each in super().legal(state).items()}

    def start(self, deal, dice):
        return super().start(deal, dice)[0], [{"half": chr(0xD800)}, {"big": 2**70}]
    """
    monkeypatch.chdir(tmp_path)
    bots = {"a": f'sh -c "tee lines | {unruly("sound")}"', "b": "builtin:random"}
    [game] = trek.play(bots, game=rules_file(tmp_path, odd), move_ms=60_000, startup_ms=60_000)
    assert game.faults == [0, 0]
    turn = json.loads((tmp_path / "lines").read_text().splitlines()[2])
    assert turn["events"] == [{"half": chr(0xD800)}, {"big": 2**70}]
    assert turn["legal"] == [f"card {card}" for card in turn["view"]["hand"]]


@pytest.mark.parametrize(
    ("habit", "first", "said"),
    [
        ("stale", [], '"elephant"'),
        ("close-stderr", [], ""),
        ("illegal", ["illegal_action"], ""),
        ("number", ["illegal_action"], ""),
        ("long", ["illegal_action"], ""),
        ("exit", ["crash"], "out of ideas\n[trekctl: its process exited"),
    ],
)
def test_a_lapse_costs_that_bot_in_that_game(tmp_path, habit, first, said):
    one, two = play(tmp_path, unruly(habit), RIVAL, games=2)
    assert (faults(one), faults(two)) == ([first, []], [[], []])
    assert said in output(one)
    assert Replayer(one.links).finish().result == one.result


def test_a_long_action_is_recorded_as_short_text(tmp_path):
    [record] = play(tmp_path, unruly("long"), RIVAL)
    logged = b"".join(body for body, _ in record.links)
    assert b"mmm" in logged and b"m" * MAX_ACTION_LENGTH not in logged


@pytest.mark.parametrize("habit", ["die", "close-output", "close-input"])
def test_a_lost_process_or_pipe_is_a_crash(tmp_path, habit):
    for record in play(tmp_path, unruly(habit), RIVAL, games=2):
        assert faults(record) == [["crash"], []] and record.tallies[0].decisions


def test_a_hang_does_not_cost_the_next_game(tmp_path):
    one, two = play(tmp_path, unruly("hang"), RIVAL, games=2, move_ms=1000, max_faults=1)
    assert (faults(one), faults(two)) == ([["timeout"], []], [[], []])


def test_output_lies_beside_its_step(tmp_path):
    [record] = play(tmp_path, unruly("talk"), RIVAL)
    assert len(record.outputs) == record.tallies[0].decisions
    assert all(f"about step {part.step}\n" in part.text for part in record.outputs)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-command", "no command or bot folder 'no-such-command'"),
        ("greedy", "builtin:greedy"),
        ("bot.py", "write 'python3 bot.py'"),
        ("./script", "could not be started: No such file"),
        ("sh -c 'printf oops; exit 4'", "exited with code 4 before it answered hello.*\n  oops"),
        ("sh -c 'echo waiting; sleep 99'", "did not answer hello within 1,000 ms.*\n  waiting"),
        ("sed 's/.*/{\"id\":0}/'", "flush stdout after every line"),
    ],
)
def test_a_bot_that_cannot_start_is_an_error(tmp_path, command, said):
    (tmp_path / "bot.py").touch()
    (tmp_path / "script").write_text("#!/no/such/shell\n")
    (tmp_path / "script").chmod(0o755)
    slow = {"startup_ms": 1000} if "sleep" in command or "sed" in command else {}
    with pytest.raises(BrokenBot, match=f"(?s){said}"):
        play(tmp_path, command, RIVAL, **slow)


def test_closing_leaves_no_process_and_no_descriptor(tmp_path):
    before = psutil.Process().num_fds()
    play(tmp_path, unruly("children"), RIVAL)
    assert not alive(json.loads((tmp_path / "pids.json").read_text()))
    assert psutil.Process().num_fds() <= before


def test_a_bot_goes_when_its_supervisor_is_killed(tmp_path):
    async def run():
        ended = asyncio.get_running_loop().create_future()
        said = asyncio.Queue()
        launch = Launch(["sh", "-c", "sleep 0.2; echo $$ $PPID; sleep 99"], tmp_path, os.environ)
        Child(launch, said.put_nowait, print, ended.set_result)
        bot, supervisor = map(int, (await said.get()).split())
        process = psutil.Process(bot)
        psutil.Process(supervisor).kill()
        assert await ended == "was killed"
        while alive([process.pid]):
            await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(run(), 60))


def test_writing_to_a_bot_that_never_reads_does_not_block(tmp_path):
    async def run():
        ended = asyncio.get_running_loop().create_future()
        child = Child(Launch(["sleep", "99"], tmp_path, os.environ), print, print, ended.set_result)
        for _ in range(5):
            child.write(bytes(MAX_UNREAD_BYTES // 3))
        assert await ended == "stopped reading its input"
        await child.stop()

    asyncio.run(run())


@pytest.mark.parametrize("game", range(2))
def test_house_bots_play_alike_in_a_thread_and_inline(tmp_path, game):
    async def run(inline):
        specs = [parse_spec(f"builtin:{name}", tmp_path) for name in ("random", "greedy")]
        bots = [open_bot(spec, clock(), inline=inline) for spec in specs]
        record = await play_game(setup(game, clock()), bytes([game] * 32), bots)
        assert faults(record) == [[], []]
        return Replayer(record.links).finish().events

    assert asyncio.run(run(True)) == asyncio.run(run(False))


@pytest.mark.parametrize("cores", [1, 2])
def test_the_host_polls_briefly_for_a_quick_bot_and_only_with_a_core_to_spare(
    tmp_path, monkeypatch, cores
):
    polls, poll, go_on = Counter(), json_lines.JsonLinesBot._poll, (tmp_path / "go-on").touch

    def counted(bot):
        polls[bot.last_id] += 1
        if polls[bot.last_id] == 10:
            go_on()
        poll(bot)

    if cores == 1:
        go_on()
    monkeypatch.setattr(json_lines.JsonLinesBot, "_poll", counted)
    monkeypatch.setattr(json_lines, "usable_cores", lambda: cores)
    # Each look at this clock takes a second.
    monkeypatch.setattr(json_lines, "perf_counter", itertools.count().__next__)
    monkeypatch.setattr(json_lines, "_QUICK_SECONDS", 10)
    [record] = play(tmp_path, unruly("think"), RIVAL)
    assert faults(record) == [[], []]
    # The first answer is quick. The second is not, so the third is not polled for.
    assert [polls[1], polls[2], polls[3]] == [0, 10 * (cores > 1), 0]
