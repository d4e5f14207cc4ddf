import asyncio

import pytest

from tests.seats.helpers import clock, faults, output, play, setup
from trek.bots.spec import parse_spec
from trek.seats.local import open_bot
from trek.table.play import play_game
from trek.table.seat import BrokenBot

BOT = """
import os, pathlib, sys, time, trekbot

def choose(turn):
    print("step", turn.step, "in process", os.getpid())
    if turn.step == 1 and sys.argv[1:] and not pathlib.Path("done").exists():
        pathlib.Path("done").touch()
        time.sleep(99) if sys.argv[1] == "hang" else os._exit(7)
    return turn.legal[0]

trekbot.run(choose, max_games=int(os.environ.get("GAMES", 1)))
"""


@pytest.fixture(autouse=True)
def bot(tmp_path):
    (tmp_path / "bot.py").write_text(BOT)


def test_one_process_plays_many_games_at_once(tmp_path):
    async def run():
        texts = "grpc:env GAMES=3 python3 bot.py", "builtin:random"
        bots = [open_bot(parse_spec(text, tmp_path), clock()) for text in texts]
        try:
            games = [play_game(setup(number, clock()), bytes(32), bots) for number in range(3)]
            return await asyncio.gather(*games), bots[0].capacity
        finally:
            await bots[0].close()

    records, capacity = asyncio.run(run())
    assert capacity == 3
    for record in records:
        assert faults(record) == [[], []], record.outputs


@pytest.mark.parametrize(("habit", "fault"), [("exit", "crash"), ("hang", "timeout")])
def test_a_crash_or_hang_costs_one_game(tmp_path, habit, fault):
    times = {"move_ms": 1500, "max_faults": 1} if habit == "hang" else {}
    bot = f"grpc:python3 bot.py {habit}"
    one, two, three = play(tmp_path, bot, "builtin:random", games=3, **times)
    assert [faults(record) for record in (one, two, three)] == [[[fault], []], [[], []], [[], []]]
    assert all(part.text.startswith(f"step {part.step} ") for part in two.outputs)
    first, second, third = (output(record).split()[4] for record in (one, two, three))
    assert first != second == third


def test_only_its_own_token_is_taken(tmp_path):
    with pytest.raises(BrokenBot, match=r"(?s)before it answered hello.*token"):
        play(tmp_path, "grpc:env TREK_TOKEN=wrong python3 bot.py", "builtin:random")


def test_a_bot_that_never_connects_is_told_how(tmp_path):
    with pytest.raises(BrokenBot, match="TREK_SERVER"):
        play(tmp_path, "grpc:sleep 99", "builtin:random", startup_ms=200)
