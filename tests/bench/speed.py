"""Decisions a second in two-seat Tricky Trek, beside the peers: `python -m tests.bench.speed`."""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench import ceilings
from tests.bench.running import decisions, house_tournament, trekctl, verdict
from trek.games.chance import Chance
from trek.games.registry import find_game

BOTS = Path(__file__).with_name("bots")
PEERS = Path("build/peers")
ROUNDS = 3
PEER_SECONDS = 4
# What is measured, what it is set beside, and the ratio to reach.
LINES = [
    ("house bots, one worker", "kaggle rps, in-process", 20),
    ("JSON-lines bots", "kaggle rps, HTTP agents", 30),
    ("gRPC bots, one game at a time", "kaggle rps, HTTP agents", 10),
    ("gRPC bots, 64 games at once", "kaggle rps, HTTP agents", 75),
    ("the rules alone", "OpenSpiel prisoner's dilemma", 1.5),
    ("house bots, two workers", "house bots, one worker", 1.6),
    ("verify --all", "house bots, one worker", 1.5),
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


def bots(db, spec, games):
    run = trekctl("play", f"a={spec}", f"b={spec}", "--games", games, "--db", db)
    trekctl("verify", "--all", "--db", db)
    return decisions(db) / run.seconds


def one_round(folder):
    lines, native = (
        shlex.join(["python3", str(BOTS / name)]) for name in ("lines.py", "native.py")
    )
    one, two = folder / "one.db", folder / "two.db"
    rates = {"kaggle rps, in-process": peer("in-process")}
    for name, db, workers in ("one worker", one, 1), ("two workers", two, 2):
        seconds = house_tournament(db, 10_000, workers).seconds
        rates[f"house bots, {name}"] = decisions(db) / seconds
    trekctl("verify", "--all", "--db", two)
    return rates | {
        "verify --all": decisions(one) / trekctl("verify", "--all", "--db", one).seconds,
        "kaggle rps, HTTP agents": peer("http"),
        "JSON-lines bots": bots(folder / "lines.db", lines, 1200),
        "gRPC bots, one game at a time": bots(folder / "single.db", f"grpc:{native} 1", 400),
        "gRPC bots, 64 games at once": bots(folder / "many.db", f"grpc:{native} 64", 3000),
        "OpenSpiel prisoner's dilemma": peer("open-spiel"),
        "the rules alone": rules_alone(),
    }


def main():
    install_peers()
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_round(Path(folder)))
    print(f"Decisions a second, median of {ROUNDS} rounds, start-up included")
    for ours, theirs, reach in LINES:
        rate, beside = (median(rates[name] for rates in rounds) for name in (ours, theirs))
        ratios = sorted(rates[ours] / rates[theirs] for rates in rounds)
        print(
            f"{ours:30}{rate:9,.0f}   {theirs:29}{beside:8,.0f}   {median(ratios):6.2f}x "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f})   reach {reach}x: "
            + verdict(median(ratios) >= reach)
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
