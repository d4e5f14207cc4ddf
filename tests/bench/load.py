"""Holds 5,000 connected bots, and has them all play. Run it as `python -m tests.bench.load`.

A real `trekctl serve` on loopback, with the default clock and ladder, plays Swiss rounds among
remote bots that each have a connection of their own. All of the bots live in this process.
"""

import argparse
import asyncio
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.arena.hosting import Server, Visit, certificate, cup, enrol, faults_in, games_in
from tests.bench.running import TREKCTL, verdict
from trek.arena.scheduler import MAX_GAMES_AT_ONCE
from trek.match.setup import DEFAULT_CLOCK

MOST_MEGABYTES = 1000
_PATIENCE = 900
_CUP_SIZE = 2500
# If all dialled at once, this process would stall, and its bots that already play would be late.
_DIALLING = 100


async def play(server, tokens, ca, options):
    """Until the server stops. Gives the bots, the most games at once, and its peak memory."""
    names = [name for name in tokens if name != "boss"]
    async with Visit(server.address, tokens, ca) as visit, asyncio.timeout(_PATIENCE):
        bots, think = [], options.think_ms / 1000
        for first in range(0, len(names), _DIALLING):
            bots += [visit.guest(name, think=think) for name in names[first : first + _DIALLING]]
            while not all(bot.session.welcome for bot in bots[first:]):
                await asyncio.sleep(0.01)
        terms = {"game": options.game, "deals": options.deals, "clock": DEFAULT_CLOCK}
        at_once = 0
        cups = {f"cup-{n}": names[n : n + _CUP_SIZE] for n in range(0, len(names), _CUP_SIZE)}
        for name, field in cups.items():
            settings = cup(*field, name=name, format="swiss", rounds=1, **terms)
            await visit.call("StartTournament", settings=settings)
        for name in cups:
            while (await visit.call("GetTournament", name=name)).status == "running":
                at_once = max(at_once, len(set().union(*(bot.games for bot in bots))))
                await asyncio.sleep(1)
        for name in cups:
            await visit.outcome(name)  # the standings take memory too
        megabytes = peak_megabytes(server.process.pid)
        server.process.terminate()  # it lets the ladder's games end
        await asyncio.to_thread(server.process.wait, _PATIENCE)
    return bots, at_once, megabytes


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=5000, choices=range(2, 10_000, 2), metavar="N")
    parser.add_argument("--deals", type=int, default=1, choices=range(1, 21), metavar="N")
    parser.add_argument("--think-ms", type=int, default=100, choices=range(901), metavar="MS")
    parser.add_argument("--game", default="tricky-trek")
    parser.add_argument("--plain", action="store_true", help="without TLS")
    options = parser.parse_args()
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 16_384), hard))

    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "trek.db")
        tokens = enrol(db, *(f"bot-{number}" for number in range(options.bots)))
        cert, key = certificate(Path(folder))
        tls = [] if options.plain else ["--cert", cert, "--key", key]
        with Server(db, "--drain", _PATIENCE, *tls) as server:
            began = time.perf_counter()
            bots, at_once, megabytes = asyncio.run(
                play(server, tokens, cert if tls else None, options)
            )
            seconds, stopped = time.perf_counter() - began, server.process.returncode
        games, faults = games_in(db, status="finished"), len(faults_in(db))
        verify = subprocess.run([TREKCTL, "verify", "--all", "--db", db], capture_output=True)
        errors = server.log.count(" ERROR ")

    heads = {game.game_id: game.head for game, _ in games}
    receipts = sum(
        end.head.hex() == heads.get(key) for b in bots for key, end in b.ends.items() if end
    )
    due, decisions = options.bots * options.deals, sum(game.decisions for game, _ in games)
    fixtures = sum(game.origin == "tournament" for game, _ in games)
    begun = set().union(*(bot.games | bot.ends.keys() for bot in bots))
    places = sum(len(bot.games) + len(bot.ends) for bot in bots)
    room = min(options.bots // 2, MAX_GAMES_AT_ONCE)
    checks = {
        f"{options.bots:,} bots in {at_once:,} games at once, of any kind": at_once >= room,
        f"{fixtures:,} of {due:,} tournament games stored": fixtures == due,
        f"{len(games):,} of {len(begun):,} games stored, the ladder's too": heads.keys() == begun,
        f"{receipts:,} of {places:,} receipts match the log": receipts == places >= 2 * due,
        f"{faults} faults": faults == 0,
        f"server at most {megabytes:.0f} MB (limit {MOST_MEGABYTES})": megabytes < MOST_MEGABYTES,
        "verify --all passes, and the server logged no error": not (
            verify.returncode or stopped or errors
        ),
    }
    for claim, held in checks.items():
        print(f"{verdict(held):6} {claim}")
    print(f"{decisions:,} decisions in {seconds:.1f} s, {decisions / seconds:,.0f} a second")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
