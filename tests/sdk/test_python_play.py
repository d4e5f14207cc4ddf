"""The Python SDK in a process of its own, against the real host."""

import asyncio
import datetime
import json
import shlex
import subprocess
import sys

import pytest

from tests.sdk.awkward_table import assert_read_as_plain_json, play_awkward
from tests.sdk.python_host import CLOCK, TELLTALE, assert_signed_kept, hosted, house, setup, signing
from trek.bots.spec import parse_spec
from trek.match.chain import head
from trek.seats.local import open_bot
from trek.table.play import play_game


def assert_told_once(printed, record):
    """One start, each step once, each event once, and the true end."""
    start, *turns, end = [line for line in printed if line["game_id"] == record.started.game_id]
    assert (start["kind"], end["kind"]) == ("start", "end")
    steps = [turn["step"] for turn in turns]
    assert steps == sorted(set(steps))
    assert len(steps) == end["turns"] == record.tallies[0].decisions
    assert sum(line["events"] for line in [*turns, end]) == end["history"] > 0
    assert end["receipt"] == head(record.links).hex()
    assert end["ranks"] == record.result.ranks
    assert end["faults"] == record.result.faults
    assert record.result.faults[0] == 0


@pytest.mark.parametrize("max_games", [1, 6])
async def test_plays_both_games_with_a_true_forward_model_and_keeps_receipts(tmp_path, max_games):
    async with hosted(tmp_path, TELLTALE % max_games, TREK_RECEIPTS="receipts") as guest:
        signed = {"echo-tango0", "echo-tango4", "tricky-trek2"}
        guest.meddle = signing(signed)
        records = []
        for game in "tricky-trek", "echo-tango":
            games = [guest.play(f"{game}{n}", game, others=1 + n % 4) for n in range(max_games)]
            records += await asyncio.gather(*games)
        assert guest.capacity == max_games
        printed = await guest.dismiss()
    for record in records:
        assert_told_once(printed, record)
    assert sorted((tmp_path / "receipts").read_text().splitlines()) == sorted(
        f"{record.started.game_id} {head(record.links).hex()}" for record in records
    )
    assert_signed_kept(tmp_path / "receipts", signed)
    salts = [message.reveal.salt for message in guest.heard if message.HasField("reveal")]
    assert len(set(salts)) == len(salts) > 0


@pytest.mark.parametrize("max_games", [1, 2])
async def test_goes_on_in_the_same_game_wherever_the_stream_drops(tmp_path, max_games):
    # (what is on its way, at which step, whether it arrives before the stream drops)
    drops = [
        ("turn", 1, False),
        ("turn", 2, True),
        ("commitments", 3, False),
        ("commitments", 4, True),
        ("reveals", 5, False),
        ("end", None, False),
    ]
    async with hosted(tmp_path, TELLTALE % max_games) as guest:

        def drop(message):
            kind = message.WhichOneof("kind")
            step = getattr(getattr(message, kind), "step", None)
            if drops and drops[0][0] == kind and (step is None or step >= drops[0][1]):
                if drops.pop(0)[2]:
                    guest._stream.send(message)
                guest.servicer.end_streams()
                guest.detach(guest._stream)
                return True
            return False

        guest.meddle = drop
        record = await guest.play("g", others=4, max_rounds=12)
        printed = await guest.dismiss()
    assert drops == []
    assert_told_once(printed, record)
    hellos = [message.hello for message in guest.heard if message.HasField("hello")]
    assert [hello.game_ids for hello in hellos] == [[]] + [["g"]] * 6


def swap_reveal(message):
    if message.HasField("reveals"):
        answer = message.reveals.answers[1]
        answer.action = "pig" if answer.action == "mouse" else "mouse"


def swap_own_commitment(message):
    if message.HasField("commitments"):
        message.commitments.commitments[0].digest = bytes(32)


@pytest.mark.parametrize(
    ("lie", "max_games", "complaint"),
    [
        (swap_reveal, 1, "took a reveal from seat 1 that does not match its commitment"),
        (swap_own_commitment, 2, "changed or dropped this bot's commitment"),
    ],
)
async def test_a_lying_host_is_caught(tmp_path, lie, max_games, complaint):
    async with hosted(tmp_path, TELLTALE % max_games) as guest:
        guest.meddle = lie
        game = guest.play("g")
        assert await guest.exit() == 1
        game.cancel()
    assert guest.stderr == f"trekbot: game g, step 0: the host {complaint}\n"


async def test_slow_thinking_holds_back_no_other_game(tmp_path):
    source = """
import os, time, trekbot

def choose(turn):
    while turn.game_id == "slow" and not os.path.exists("go"):
        time.sleep(0.01)
    return turn.legal[0]

trekbot.run(choose, max_games=2)
"""
    async with hosted(tmp_path, source) as guest:
        await guest.ready()
        quick, slow = guest.play("quick", max_rounds=1), guest.play("slow", max_rounds=1)
        assert (await quick).result.faults == [0, 0]
        assert not slow.done()
        (tmp_path / "go").touch()
        assert (await slow).result.faults == [0, 0]


async def test_prints_are_out_before_the_answer(tmp_path):
    async with hosted(tmp_path) as guest:
        printed_by_then = []
        guest.before_answer = lambda: printed_by_then.append(guest.printed()[-1].get("step"))
        await guest.play("g", max_rounds=1)
    assert printed_by_then == [0]


@pytest.mark.parametrize(
    ("choose", "max_games", "last_line"),
    [
        ("1 / 0", 1, "ZeroDivisionError: division by zero"),
        ("None", 2, "TypeError: the bot must return one of ['butterfly', "),
    ],
)
async def test_a_failing_bot_ends_with_its_traceback(tmp_path, choose, max_games, last_line):
    source = f"import trekbot; trekbot.run(lambda turn: {choose}, max_games={max_games})"
    async with hosted(tmp_path, source) as guest:
        game = guest.play("g")
        assert await guest.exit() == 1
        game.cancel()
    assert guest.stderr.count("Traceback") == 1
    assert guest.stderr.splitlines()[-1].startswith(last_line)


@pytest.mark.parametrize("max_games", [1, 2])
async def test_no_thread_outlives_a_run_that_fails(tmp_path, max_games):
    """Python's exit could stop one with a lock held, and then hang."""
    source = f"""
import threading, time, trekbot
from trekbot.stream import Stream

def slow_to_end(self, *args, write=Stream._write):
    yield from write(self, *args)
    time.sleep(0.2)

Stream._write = slow_to_end
try:
    trekbot.run(lambda turn: 1 / 0, max_games={max_games})
finally:
    print(threading.active_count())
"""
    async with hosted(tmp_path, source) as guest:
        game = guest.play("g")
        assert await guest.exit() == 1
        game.cancel()
    assert guest.printed() == [1]


async def test_a_wrong_token_gets_one_line(tmp_path):
    async with hosted(tmp_path, TREK_TOKEN="barley") as guest:
        assert await guest.exit() == 1
    [line] = guest.stderr.splitlines()
    assert line.endswith("did not accept the token: unknown or revoked token")


async def test_connects_through_a_unix_socket(tmp_path):
    async with hosted(tmp_path, listen=f"unix:{tmp_path.parent}/python.sock") as guest:
        await guest.dismiss()
    assert guest.stderr == "trekbot: the host says goodbye: that was all\n"


async def test_uses_tls_when_given_a_ca_and_no_proxy_for_loopback(tmp_path):
    key, certificate = self_signed()
    (tmp_path / "ca.pem").write_bytes(certificate)
    proxy = await asyncio.start_server(lambda reader, writer: writer.close(), "127.0.0.1", 0)
    url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    env = {"TREK_CA": "ca.pem", "grpc_proxy": url, "no_grpc_proxy": "none.invalid"}
    async with proxy, hosted(tmp_path, tls=(key, certificate), **env) as guest:
        await guest.dismiss()
    assert "trying again" not in guest.stderr


def self_signed():
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    span = datetime.datetime(2020, 1, 1), datetime.datetime(2120, 1, 1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *span)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return (
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        certificate.public_bytes(Encoding.PEM),
    )


async def test_speaks_json_lines_when_there_is_no_server(tmp_path):
    def started(source):
        return open_bot(parse_spec(shlex.join([sys.executable, "-c", source]), tmp_path), CLOCK)

    # The rival's faults and forfeit must come through too, and its unfinished lines do no harm.
    rival = started("import trekbot; trekbot.run(lambda turn: print('hm', end='') or 'dragon')")
    bot = started(TELLTALE % 1)
    try:
        records = [
            await play_game(setup(f"g{number}", game), bytes(32), [bot, house(), rival])
            for number, game in enumerate(["tricky-trek", "echo-tango", "tricky-trek"])
        ]
    finally:
        await bot.close()
        await rival.close()
    assert records[0].result.faults == [0, 0, 3]
    # What it prints at one game's end reaches the host during the next.
    text = "".join(out.text for record in records for out in record.outputs if out.seat == 0)
    printed = [json.loads(line) for line in text.splitlines()]
    for record in records[:2]:
        assert_told_once(printed, record)


OUTSIDE_TELLTALE = """
import json, trekbot

told = []

def choose(turn):
    if turn.game != "awkward":
        return turn.legal[0]
    told.append({"view": turn.view, "events": turn.events})
    assert turn.view is turn.view
    action = turn.legal[0] if turn.step % 9 else turn.view["order"]
    position = turn.position()
    assert position.view(turn.seat) == turn.view
    assert position.after(dict.fromkeys(position.legal, action)).over == (turn.step == 9)
    return action

def on_start(start):
    told.append({"game": start.game, "options": start.options})

def on_end(end):
    if end.game != "awkward":
        return
    told.append({"events": end.events})
    assert end.history == [event for call in told[1:] for event in call["events"]]
    assert end.result.faults == [0] * 9 + [1]
    with open("told", "w") as file:
        json.dump(told, file)

trekbot.run(choose, on_start=on_start, on_end=on_end)
"""


@pytest.mark.parametrize("transport", ["grpc", "lines"])
async def test_reads_an_outside_game_as_dicts_and_plays_any_text(tmp_path, transport):
    if transport == "grpc":
        async with hosted(tmp_path, OUTSIDE_TELLTALE) as guest:
            record = await play_awkward(guest)
            await guest.dismiss()
    else:
        command = shlex.join([sys.executable, "-c", OUTSIDE_TELLTALE])
        bot = open_bot(parse_spec(command, tmp_path), CLOCK)
        try:
            record = await play_awkward(bot)
            # Its answers in another game show that it is done with the end of this one.
            await play_game(setup("next", max_rounds=1), bytes(32), [bot, house()])
        finally:
            await bot.close()
    assert_read_as_plain_json(json.loads((tmp_path / "told").read_text()), record)


@pytest.mark.parametrize(
    ("env", "complaint"),
    [
        ({}, "a bot needs a host"),
        ({"TREK_SERVER": "localhost:1"}, "TREK_TOKEN is not"),
        ({"TREK_SERVER": "localhost", "TREK_TOKEN": "t"}, "must be HOST:PORT"),
    ],
)
def test_a_bot_with_nowhere_to_play_says_so(env, complaint):
    command = [sys.executable, "-c", TELLTALE % 1]
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=120)
    [line] = done.stderr.splitlines()
    assert complaint in line
    assert done.returncode == 2
