"""The long run: many simulated games, and real kills. It stops by itself."""

import argparse
import multiprocessing
import signal
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from itertools import count, cycle

from tests.simulation.kills import TARGETS, kill_and_resume
from tests.simulation.run import simulate
from tests.simulation.scenario import scenario_of
from trek.process.cores import usable_cores

_SEEDS_A_JOB, _KILLS_A_JOB = 20, 5
_JOB_SECONDS = 600
_MOST_FAILURES = 10
_REPORT_SECONDS = 30


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation.soak", description=__doc__)
    parser.add_argument("--games", type=int, default=100_000, help="at least so many simulated")
    parser.add_argument("--kills", type=int, default=200, help="real kill -9s")
    parser.add_argument("--seed", type=int, default=0, help="the first; the rest count up from it")
    parser.add_argument("--target", choices=TARGETS, help="kill only this")
    parser.add_argument("--jobs", type=int, default=usable_cores() + 1, help="processes at once")
    parser.add_argument("--minutes", type=float, default=60, help="give up after so long")
    asked = parser.parse_args()

    began = reported = time.monotonic()
    seen, failures, running = Counter(), [], set()
    jobs = _jobs(asked, seen)
    with ProcessPoolExecutor(asked.jobs, multiprocessing.get_context("spawn")) as pool:
        while True:
            going = len(failures) < _MOST_FAILURES and time.monotonic() < began + asked.minutes * 60
            while going and len(running) < asked.jobs and (job := next(jobs, None)):
                running.add(pool.submit(_guarded, *job))
            if not running:
                break
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for job in done:
                counted, failure = job.result()
                seen.update(counted)
                if failure:
                    failures.append(failure)
                    print(failure, file=sys.stderr)
            if time.monotonic() > reported + _REPORT_SECONDS:
                reported = time.monotonic()
                print(_summary(seen, reported - began), file=sys.stderr)

    for what, times in sorted(seen.items()):
        print(f"{times:>12,}  {what}")
    short = seen["game"] < asked.games or seen["kill -9"] < asked.kills
    verdict = f"{len(failures)} FAILED" if failures else "OUT OF TIME" if short else "ok"
    print(f"{verdict}: {_summary(seen, time.monotonic() - began)}")
    return verdict != "ok"


def _jobs(asked, seen):
    """Kills are spread among the simulations, which use the time that they spend waiting."""
    seeds = count(asked.seed, _SEEDS_A_JOB)
    kills = enumerate(cycle([asked.target] if asked.target else TARGETS), asked.seed)
    dealt = 0
    while dealt < asked.kills or seen["game"] < asked.games:
        if dealt < asked.kills and dealt * asked.games <= 1.2 * seen["game"] * asked.kills:
            seed, target = next(kills)
            some = min(_KILLS_A_JOB, asked.kills - dealt)
            dealt += some
            yield _kill, target, seed, some
        else:
            yield _simulate, next(seeds)


def _guarded(job, *args):
    """What the job counted, and its failure if any."""

    def give_up(*_):
        raise TimeoutError(f"the job took more than {_JOB_SECONDS} s")

    seen = Counter()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_JOB_SECONDS)
    try:
        job(seen, *args)
    except Exception:
        return seen, traceback.format_exc()
    finally:
        signal.alarm(0)
    return seen, None


def _simulate(seen, first):
    for seed in range(first, first + _SEEDS_A_JOB):
        seen.update(simulate(scenario_of(seed)).seen, seed=1)


def _kill(seen, target, seed, kills):
    try:
        kill_and_resume(target, seed, kills)
    except Exception as error:
        flags = f"--games 0 --kills {kills} --target {target} --seed {seed}"
        error.add_note(f"Try again with: .venv/bin/python -m tests.simulation.soak {flags}")
        raise
    seen.update({"kill -9": kills, f"kill -9 of {target}": kills})


def _summary(seen, seconds):
    games, seeds, kills = seen["game"], seen["seed"], seen["kill -9"]
    return f"{games:,} simulated games from {seeds:,} seeds and {kills} kills in {seconds:.0f} s"


if __name__ == "__main__":
    sys.exit(main())
