"""Runs one seed: python -m tests.simulation SEED [--trace]"""

import argparse

from tests.simulation.run import simulate
from tests.simulation.scenario import scenario_of

parser = argparse.ArgumentParser(prog="python -m tests.simulation")
parser.add_argument("seeds", type=int, nargs="+", metavar="SEED")
parser.add_argument("--trace", action="store_true", help="print every message, append and mishap")
arguments = parser.parse_args()
for seed in arguments.seeds:
    outcome = simulate(scenario_of(seed), print if arguments.trace else None)
    print(f"seed {seed}: ok, {outcome.seen['game']} games, trace {outcome.trace}")
