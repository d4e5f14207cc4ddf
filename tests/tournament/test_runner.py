import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.needs import need_sandbox
from tests.tournament.helpers import (
    BOT,
    HOUSE,
    PATIENT,
    query,
    results,
    run,
    stored,
    write_bot,
    write_file,
)
from trek.errors import InputError
from trek.games.registry import find_game
from trek.log.archive import LocalArchive
from trek.log.database import open_to_read
from trek.log.locks import AlreadyRunning, tournament_lock
from trek.log.opening import open_to_write
from trek.run import executor
from trek.table.seat import BrokenBot
from trek.tournament import director, report
from trek.tournament.audit import audit_tournament
from trek.tournament.file import read_tournament
from trek.tournament.forecast import forecast
from trek.tournament.standings import standings
from trek.tournament.state import Tournament
from trek.v1.log_pb2 import LogEvent

READY = Path(__file__).parents[2] / "tournaments"
GAMES = {"demo": 120, "round-robin": 60, "gauntlet": 20, "swiss": 90, "knockout": 80, "class": 30}


def audited(db):
    with open_to_read(db) as database:
        return audit_tournament(database, 1)


@pytest.mark.parametrize("name", [path.stem for path in sorted(READY.glob("*.toml"))])
@pytest.mark.slow
def test_the_ready_files(tmp_path, name):
    copy = shutil.copytree(READY, tmp_path / "copy", ignore=shutil.ignore_patterns(".trek"))
    file = copy / f"{name}.toml"
    played = run(file)
    assert (played.status, len(played.results)) == ("finished", GAMES[name])
    assert audited(copy / "trek.db").head == played.head
    assert sum(row.games for row in standings(played)) == GAMES[name] * played.settings.seats


@pytest.mark.parametrize(("game", "seats"), [("tricky-trek", 5), ("echo-tango", 6)])
def test_every_bot_takes_every_seat_of_every_deal(tmp_path, game, seats):
    run(write_file(tmp_path, [f"{n}=builtin:random" for n in range(seats)], game=game, seats=seats))
    rows = query(
        tmp_path / "trek.db", "SELECT deal_id, seat, name FROM games JOIN seats ON key = game_key"
    )
    assert len(rows) == len(set(rows)) == 2 * seats * seats


@pytest.mark.parametrize("format_", ["round-robin", "swiss"])
def test_workers_give_the_games_of_one_in_the_same_order(tmp_path, format_):
    file = write_file(tmp_path, [*HOUSE, "d=builtin:greedy"], deals=8, format=format_)
    run(file, "one.db")
    run(file, "two.db", workers=2)
    assert results(tmp_path / "one.db") == results(tmp_path / "two.db") != []


def test_standings_do_not_depend_on_the_ratings_block_size(tmp_path, monkeypatch):
    played = run(write_file(tmp_path, seats=3, deals=12, scoring="winner", game="echo-tango"))
    whole = standings(played)
    monkeypatch.setattr("trek.rating.pair_scores._BLOCK", 5)
    assert standings(played) == whole


def test_a_long_run_goes_over_to_workers_by_itself(tmp_path, monkeypatch):
    pools = []
    real = executor.ProcessPool
    monkeypatch.setattr(
        executor, "ProcessPool", lambda *args: pools.append(real(*args)) or pools[0]
    )
    monkeypatch.setattr(executor, "default_workers", lambda plan, seats: 2)
    file = write_file(tmp_path)
    monkeypatch.setattr(executor, "_ALONE_SECONDS", 1e9)
    run(file, "short.db", workers=None)
    assert not pools
    monkeypatch.setattr(executor, "_ALONE_SECONDS", 1e-9)
    run(file, "long.db", workers=None)
    assert [pool.size for pool in pools] == [2]
    assert results(tmp_path / "short.db") == results(tmp_path / "long.db")


def test_finished_stays_finished_until_deals_are_raised(tmp_path):
    first = run(write_file(tmp_path))
    assert run(write_file(tmp_path)).head == first.head
    assert forecast(read_tournament(write_file(tmp_path, deals=5)), tmp_path / "trek.db", 1)[
        7:9
    ] == (30, 12)
    seen = []
    longer = run(write_file(tmp_path, deals=5), progress=lambda *counts: seen.append(counts))
    assert seen[0] == (12, 30)
    for deals in 2, 5:
        again = run(write_file(tmp_path, deals=deals), "again.db")
    assert standings(longer) == standings(again)
    assert results(tmp_path / "trek.db") == results(tmp_path / "again.db")
    # The seed was revealed at the first close, so only the deals before it are those of one run.
    run(write_file(tmp_path, deals=5), "whole.db")
    shared = {*results(tmp_path / "trek.db")} & {*results(tmp_path / "whole.db")}
    assert shared == {*results(tmp_path / "trek.db")[: 12 * 2]}
    assert audited(tmp_path / "trek.db").status == "finished"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"deals": 1}, "deals was 2 and is now 1"),
        ({"deals": 9_000_000}, "the limit is 10,000,000"),
        ({"seed": 8}, "seed has changed"),
        ({"seed": None}, "seed was set"),
        ({"game": "echo-tango"}, "game was 'tricky-trek' and is now 'echo-tango'"),
        ({"sandbox": True, "deals": 3}, "sandbox was false and is now true"),
        ({"tail": ""}, "clock.move_ms was 100000 and is now 1000"),
        ({"tail": PATIENT + "[options]\nmax_rounds = 9"}, "options.max_rounds was 200"),
        ({"bots": HOUSE[:2]}, "bot 'c' is gone"),
        ({"bots": [*HOUSE[:2], "c=builtin:greedy"]}, "bot 'c': run was 'builtin:random'"),
        ({"bots": HOUSE[::-1]}, "another order"),
    ],
)
def test_any_other_change_is_refused_by_name(tmp_path, keys, words):
    first = run(write_file(tmp_path))
    with pytest.raises(InputError) as caught:
        run(write_file(tmp_path, **keys))
    assert words in str(caught.value)
    assert audited(tmp_path / "trek.db").head == first.head


def test_a_folder_may_change_only_once_it_is_withdrawn(tmp_path):
    write_bot(tmp_path / "class" / "bo")
    folder = write_bot(tmp_path / "class" / "al")
    run(write_file(tmp_path, HOUSE[:2], bot_folders="class/*", deals=1))
    write_bot(folder, BOT + "# better\n", "name = 'renamed'")
    file = write_file(tmp_path, HOUSE[:2], bot_folders="class/*", deals=2)
    with pytest.raises(InputError, match=r"'al': its folder 'class/al' has changed: bot\.py has"):
        run(file)
    with open_to_write(tmp_path / "trek.db") as db:
        director.withdraw(db, Tournament(db, "cup"), "AL", "changed")
    last = standings(run(file))[-1]
    assert (last.name, last.games, last.note) == ("al", 6, "withdrawn: changed")
    shutil.rmtree(folder)
    assert (
        len(run(write_file(tmp_path, HOUSE[:2], bot_folders="class/*", deals=3)).results) == 6 + 18
    )


def broken_class(tmp_path, on_broken, bots=HOUSE[:2]):
    write_bot(tmp_path / "class" / "crashes", "raise SystemExit('no such luck')")
    write_bot(tmp_path / "class" / "unbuilt", more="build = 'false'")
    write_bot(tmp_path / "class" / "misspelt", more="biuld = 'make'")
    return write_file(tmp_path, bots, bot_folders="class/*", on_broken=on_broken, deals=1)


def test_all_broken_bots_are_named_before_a_database_is_made(tmp_path):
    with pytest.raises(BrokenBot) as caught:
        run(broken_class(tmp_path, "stop"))
    for words in "3 bots", "'crashes'", "no such luck", "'unbuilt'", "'misspelt'", "on_broken":
        assert words in str(caught.value)
    assert not list(tmp_path.glob("trek.db*"))


def test_excluded_bots_are_on_the_record(tmp_path):
    told = []
    played = run(broken_class(tmp_path, "exclude"), told=told)
    assert "3 broken bots, excluded:" in told
    assert played.withdrawn_names() == {"crashes", "misspelt", "unbuilt"}
    assert [row.games for row in standings(played)] == [2, 2, 0, 0, 0]


def test_excluding_may_not_empty_the_table(tmp_path):
    with pytest.raises(BrokenBot, match="Too few"):
        run(broken_class(tmp_path, "exclude", HOUSE[:1]))
    assert not list(tmp_path.glob("trek.db*"))


@pytest.mark.parametrize("workers", [1, 2])
def test_broken_bots_forfeit(tmp_path, workers):
    played = run(broken_class(tmp_path, "forfeit"), workers=workers)
    assert [row.games for row in standings(played)] == [8] * 5
    assert [row.wins for row in standings(played)[2:]] == [0] * 3
    with open_to_read(tmp_path / "trek.db") as db:
        assert report.faults(db, played) == [
            (name, "crash", 8) for name in ("crashes", "misspelt", "unbuilt")
        ]
        assert [row.games for row in report.places(db, played)] == [2, 2]
    assert query(tmp_path / "trek.db", "SELECT 1 FROM bot_logs WHERE text LIKE '%no such luck%'")


def test_a_bot_that_has_played_is_not_excluded_for_the_machines_fault(tmp_path, monkeypatch):
    write_bot(tmp_path / "al", "import os\nassert 'AMISS' not in os.environ\n" + BOT)
    run(write_file(tmp_path, [*HOUSE, "al"], on_broken="exclude", deals=1))
    monkeypatch.setenv("AMISS", "1")
    with pytest.raises(BrokenBot, match="'al' played in this tournament before"):
        run(write_file(tmp_path, [*HOUSE, "al"], on_broken="exclude", deals=2))
    assert audited(tmp_path / "trek.db").withdrawn == {}


@pytest.mark.parametrize(("fresh", "processes"), [(False, 1), (True, 4)])
def test_fresh_process(tmp_path, fresh, processes):
    write_bot(tmp_path / "al", "print('born')\n" + BOT)
    run(write_file(tmp_path, ["al", HOUSE[0]], fresh_process=fresh))
    logs = query(tmp_path / "trek.db", "SELECT 1 FROM bot_logs WHERE text LIKE '%born%'")
    assert len(logs) == processes


@pytest.mark.parametrize("workers", [1, 2])
def test_the_sandbox_hides_the_tournament_file(tmp_path, workers):
    need_sandbox()
    look = f"import os\nprint('sees', os.path.exists({str(tmp_path / 'cup.toml')!r}))\n"
    write_bot(tmp_path / "al", look + BOT)
    run(write_file(tmp_path, ["al", HOUSE[0]], sandbox=True, deals=1), workers=workers)
    logs = query(tmp_path / "trek.db", "SELECT trim(text, char(10)) FROM bot_logs")
    assert set(logs) == {("sees False",)}


def test_one_runner_at_a_time(tmp_path):
    db = tmp_path / "trek.db"
    with tournament_lock(db, "cup"):
        with pytest.raises(AlreadyRunning, match="already being run by process"):
            run(write_file(tmp_path))
        run(write_file(tmp_path, name="other"))
    run(write_file(tmp_path))
    assert stored(db) == 24
    assert not list(tmp_path.glob("*lock"))


@pytest.mark.parametrize("game", ["tricky-trek", "echo-tango"])
def test_starting_places_follow_the_deal_not_the_seat(tmp_path, game):
    played = run(write_file(tmp_path, game=game, seats=3, deals=8))
    wins, firsts = Counter(), set()
    with open_to_read(tmp_path / "trek.db") as db:
        for key in range(1, 25):
            log = [LogEvent.FromString(data) for data, _ in LocalArchive(db).links_by_key(key)]
            events = [*log[0].started.events, *(e for each in log for e in each.resolved.events)]
            kind = "move" if game == "tricky-trek" else "turn_start"
            movers = [getattr(event, kind).seat for event in events if event.HasField(kind)][:3]
            assert find_game(game).starting_order(log[0].started.events, 3) == movers
            firsts.add(movers[0])
            ranks = log[-1].ended.result.ranks[:]
            for place, seat in enumerate(movers, 1):
                wins[place] += (ranks[seat] == 1) / ranks.count(1)
        rows = report.places(db, played)
    assert len(firsts) > 1
    assert {row.place: row.wins for row in rows} == pytest.approx(dict(wins), abs=1e-3)
