"""Tournament files, small bots, and ways to look at a run from outside."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import psutil

from trek.run.executor import Parallelism
from trek.tournament.file import read_tournament
from trek.tournament.runner import run_tournament

HOUSE = ["a=builtin:greedy", "b=builtin:random", "c=builtin:random"]
PATIENT = "[clock]\nmove_ms = 100000\nstartup_ms = 100000\n"

# Plays the last legal move. While the file named by $GATE exists, its games after the first few
# do not start, so a test can catch a run in the middle without racing it.
BOT = """\
import json, os, sys, time
games = 0
for line in sys.stdin:
    message = json.loads(line)
    games += message["type"] == "start"
    while games > 3 and os.path.exists(os.environ.get("GATE", "")):
        time.sleep(0.02)
    if "id" in message:
        answer = {"id": message["id"], "action": message.get("legal", [""])[-1]}
        print(json.dumps(answer), flush=True)
"""


def write_file(folder, bots=HOUSE, tail=PATIENT, **keys):
    keys = {"name": "cup", "deals": 2, "seed": 7, "bots": bots, **keys}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value is not None]
    (folder / "cup.toml").write_text("".join(lines) + tail)
    return folder / "cup.toml"


def write_bot(folder, code=BOT, more=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.py").write_text(code)
    (folder / "bot.toml").write_text(f'run = "python3 -S bot.py"\n{more}')
    return folder


def run(file, db="trek.db", workers=1, told=None, progress=lambda done, total: None):
    tell = (lambda line: None) if told is None else told.append
    return run_tournament(
        read_tournament(file), file.parent / db, Parallelism(workers), tell, progress
    )


def query(db, sql, *values):
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True, timeout=60)) as connection:
        return connection.execute(sql, values).fetchall()


def stored(db):
    try:
        return query(db, "SELECT count(*) FROM games")[0][0]
    except sqlite3.OperationalError:
        return 0


def results(db):
    """All that must not depend on who played the games, in the order stored."""
    return query(
        db,
        "SELECT fixture, deal_id, decisions, events, name, rank, score, faults"
        " FROM games JOIN seats ON key = game_key ORDER BY key, seat",
    )


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def started(*argv, cwd):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, cwd=cwd, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def having(word, processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if word in process.cmdline():
                found.append(process)
    return found


def all_gone(processes):
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
