"""Decisions a second in two-seat Tricky Trek, beside the peers: `python -m tests.bench.speed`."""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from tests.bench import ceilings
from tests.bench.running import decisions, house_tournament, trekctl, verdict
from trek.games.chance import Chance
from trek.games.registry import find_game

BOTS = Path(__file__).with_name("bots")
PEERS = Path("build/peers")
ROUNDS = 7
PEER_SECONDS = 2
HOUSE, LINES, ONE, MANY = (
    "house bots, one worker",
    "JSON-lines bots",
    "gRPC bots, one game at a time",
    "gRPC bots, 64 games at once",
)
OUTSIDE, SHORT_OUTSIDE = "an outside game, 20 steps", "an outside game, 5 steps"
# What is measured, what it is set beside, and the ratio to reach, if there is one.
TABLE = [
    (HOUSE, "rps, 20 steps", 20),
    (LINES, "rps, its HTTP server", 30),
    (ONE, "rps, its HTTP server", 10),
    (MANY, "rps, its HTTP server", 75),
    ("the rules alone", "OpenSpiel", 1.5),
    ("house bots, two workers", HOUSE, 1.6),
    ("verify --all", HOUSE, 1.5),
    (OUTSIDE, HOUSE, 0.5),
    (SHORT_OUTSIDE, HOUSE, None),
    (HOUSE, "rps, 1,000 steps", None),
    (LINES, "rps, bare Flask agents", None),
]


def install_peers():
    if not (PEERS / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        pip = [PEERS / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "jsonschema", "requests", "flask", "open_spiel==2.0.2"], check=True)
        subprocess.run([*pip, "--no-deps", "kaggle-environments==1.33.2"], check=True)
        (PEERS / "installed").touch()


def peer(name):
    command = [PEERS / "bin/python", BOTS / "peers.py", name, str(PEER_SECONDS)]
    env = os.environ | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=True)
    return float(done.stdout.split()[-1])


def rules_alone():
    game = find_game("tricky-trek")
    rules = game.rules(game.read_options({}, Path()), 2)
    dice, choice = Chance(b"bench"), random.Random(1).choice
    count, start = 0, time.perf_counter()
    while time.perf_counter() - start < PEER_SECONDS:
        state, _ = rules.start(dice, dice)
        while legal := rules.legal(state):
            state, _ = rules.apply(state, {seat: choice(legal[seat]) for seat in legal}, dice)
            count += len(legal)
    return count / (time.perf_counter() - start)


def rate(db, games, run):
    """Less a run of two games, since the peers are not timed while they start either."""
    short = db.with_name(f"short-{db.name}")
    seconds = -run(short, 2).seconds + run(db, games).seconds
    return (decisions(db) - decisions(short)) / seconds


def bots(db, spec, games):
    def play(db, games):
        return trekctl("play", f"a={spec}", f"b={spec}", "--games", games, "--db", db)

    measured = rate(db, games, play)
    trekctl("verify", "--all", "--db", db)
    return measured


def outside_rates(folder):
    """The game that `new-game` writes: about as long as Tricky Trek, and as it comes."""
    trekctl("new-game", folder / "cards.py")
    rates = {}
    for name, cards in (OUTSIDE, 20), (SHORT_OUTSIDE, 5):
        db, options = folder / f"cards-{cards}.db", f"{{ cards = {cards} }}"
        play = partial(house_tournament, workers=1, game="cards.py", options=options)
        rates[name] = rate(db, 80_000 // cards, play)
        trekctl("verify", "--all", "--db", db)
    return rates


def one_round(folder):
    lines, native = (
        shlex.join(["python3", str(BOTS / name)]) for name in ("lines.py", "native.py")
    )
    one, two = folder / "one.db", folder / "two.db"
    # A machine's speed drifts, so each is measured next to what it is compared with.
    rates = {name: peer(name) for name in ("rps, 1,000 steps", "rps, 20 steps")}
    rates |= outside_rates(folder)
    for name, db, workers in (HOUSE, one, 1), ("house bots, two workers", two, 2):
        rates[name] = rate(db, 8000, partial(house_tournament, workers=workers))
    rates["verify --all"] = rate(one, 8000, lambda db, _: trekctl("verify", "--all", "--db", db))
    trekctl("verify", "--all", "--db", two)
    return rates | {
        "rps, bare Flask agents": peer("rps, bare Flask agents"),
        LINES: bots(folder / "lines.db", lines, 600),
        "rps, its HTTP server": peer("rps, its HTTP server"),
        ONE: bots(folder / "single.db", f"grpc:{native} 1", 250),
        MANY: bots(folder / "many.db", f"grpc:{native} 64", 2000),
        "OpenSpiel": peer("OpenSpiel"),
        "the rules alone": rules_alone(),
    }


def main():
    install_peers()
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TREK_RULES"] = folder
            rounds.append(one_round(Path(folder)))
    print(f"Decisions a second, median of {ROUNDS} rounds")
    for ours, theirs, reach in TABLE:
        figure, beside = (median(rates[name] for rates in rounds) for name in (ours, theirs))
        ratios = sorted(rates[ours] / rates[theirs] for rates in rounds)
        print(
            f"{ours:30}{figure:9,.0f}   {theirs:23}{beside:8,.0f}   {median(ratios):6.2f}x "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
            + (f"   reach {reach}x: {verdict(median(ratios) >= reach)}" if reach else "")
        )
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "bare.db")
        print("\nCeilings, a second")
        print(f"gRPC stream, round trips       {ceilings.grpc_stream(1):9,.0f}")
        print(f"gRPC stream, items in 64s      {ceilings.grpc_stream(64):9,.0f}")
        print(f"pipe, round trips              {ceilings.pipe():9,.0f}")
        print(f"SQLite, synced commits         {ceilings.sqlite(db, 1):9,.0f}")
        print(f"SQLite, rows at 100 a commit   {ceilings.sqlite(db, 100):9,.0f}")


if __name__ == "__main__":
    main()
