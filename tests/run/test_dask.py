import json
import shutil
import socket
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

import trek
from tests.outside.files import rules_file
from tests.tournament.helpers import (
    BOT,
    HOUSE,
    all_gone,
    family,
    having,
    query,
    results,
    run,
    started,
    stored,
    until,
    write_bot,
    write_file,
)
from trek.errors import InputError, TrekError
from trek.run.executor import Parallelism
from trek.run.workers import dask_pool
from trek.run.workers.code_digest import code_digest
from trek.tournament.file import read_tournament
from trek.tournament.runner import run_tournament

RUN = "tournament", "run", "cup.toml", "--cluster"
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_games_of_one(tmp_path, monkeypatch):
    home, away = tmp_path / "home", tmp_path / "away"
    away.mkdir()
    write_bot(home / "al", "import os\nprint(os.getcwd())\n" + BOT)
    (home / "al/bot.toml").write_text('run = "python3 -S built.py"\nbuild = "cp bot.py built.py"')
    (home / "loose.py").write_text(BOT)
    run(write_file(home, ["al", "python3 -S loose.py", HOUSE[1]], deals=8), "whole.db")
    gate = tmp_path / "gate"
    gate.touch()
    monkeypatch.setenv("GATE", str(gate))
    monkeypatch.setenv("DASK_LOGGING__DISTRIBUTED", "error")
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(away))

    with ExitStack() as stack:

        def dask(program, *words):
            argv = sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *words
            with monkeypatch.context() as elsewhere:
                elsewhere.setenv("TREK_RULES", str(away / "rules"))
                return stack.enter_context(started(*argv, cwd=away))

        dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        alone = "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny"
        workers = [dask("worker", *alone), dask("worker", *alone)]
        card = away / "scheduler.json"
        address = json.loads(until(lambda: card.exists() and card.read_text()))["address"]
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        runner = stack.enter_context(started("trekctl", *RUN, address, cwd=home))

        def playing(worker):
            return having("trek.run.workers.worker_process", family(worker))

        until(lambda: stored(home / "trek.db") and all(map(playing, workers)))
        children = [child for worker in workers for child in family(worker)]
        workers[0].kill()
        assert stored(home / "trek.db") < 48
        gate.unlink()
        _, errors = runner.communicate(timeout=200)
        assert runner.returncode == 0, errors
        until(lambda: all_gone(children), 200)

        # The workers have another user's settings, in which these rules are not trusted.
        rules_file(home)
        (home / "cards.toml").write_text(f'game = "cards.py"\nbots = ["al", "{HOUSE[1]}"]')
        played = trek.run_tournament(home / "cards.toml", db=home / "cards.db", cluster=address)
        assert [row.games for row in played] == [20, 20]
        assert trek.verify(home / "cards.db").games == 20

        monkeypatch.setattr(dask_pool, "code_digest", lambda: "another")
        with pytest.raises(TrekError, match=r"worker .* has another trekctl"):
            file, cluster = read_tournament(home / "cup.toml"), Parallelism(cluster=address)
            run_tournament(file, home / "other.db", cluster, print, print)
        assert not stored(home / "other.db")

        workers[1].kill()
        (away / "trek.py").touch()  # as in a release with other modules
        dask("worker", *alone)
        with pytest.raises(TrekError, match=r"worker .* has another trekctl"):
            run_tournament(file, home / "other.db", cluster, print, print)

    assert results(home / "trek.db") == results(home / "whole.db")
    folders = query(home / "trek.db", "SELECT text FROM bot_logs")
    assert folders
    assert all(text.startswith(str(away)) for (text,) in folders)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "", "nonsense://127.0.0.1:{}"])
def test_no_scheduler_is_one_error(tmp_path, monkeypatch, address):
    monkeypatch.setattr(dask_pool, "_CONNECT_SECONDS", 0.2)
    file = read_tournament(write_file(tmp_path))
    with socket.socket() as unheard, pytest.raises(InputError, match=r"--cluster.* scheduler"):
        unheard.bind(("127.0.0.1", 0))
        parallelism = Parallelism(cluster=address.format(unheard.getsockname()[1]))
        run_tournament(file, tmp_path / "trek.db", parallelism, print, print)
    assert not list(tmp_path.glob("trek.db*"))


def test_a_changed_house_bot_is_another_trekctl(tmp_path, monkeypatch):
    own = code_digest()
    copy = shutil.copytree(
        trek.__path__[0], tmp_path / "trek", ignore=shutil.ignore_patterns("*.pyc")
    )
    monkeypatch.setattr(trek, "__path__", [str(copy)])
    assert code_digest() == own
    with (copy / "games/house.py").open("a") as file:
        file.write("# stronger")
    assert code_digest() != own
