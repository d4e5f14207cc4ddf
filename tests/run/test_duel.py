import json
from collections import Counter

import pytest

from tests.tournament.helpers import query, results, stored
from trek.log.archive import LocalArchive
from trek.log.database import open_to_read
from trek.rating.sprt import Estimate
from trek.run.duel_result import conclusion
from trek.v1.log_pb2 import LogEvent

GREEDY, RANDOM = "builtin:greedy", "builtin:random"


def test_a_stronger_bot_is_found_and_its_games_are_logged(trekctl, tmp_path):
    done = trekctl("duel", GREEDY, RANDOM, "--seed", 1)
    assert done.stdout.startswith("greedy is stronger than random, by ")
    assert f"H1 accepted after {stored(tmp_path / 'trek.db')} games" in done.stdout
    assert "LLR" in done.stderr
    assert query(tmp_path / "trek.db", "SELECT DISTINCT origin FROM games") == [("duel",)]
    trekctl("verify", "--all")


def test_a_weaker_bot_is_found_alike_by_any_number_of_workers(trekctl, tmp_path):
    one, two = (
        trekctl("duel", RANDOM, GREEDY, "--seed=1", "--json", f"--workers={n}", f"--db={n}.db")
        for n in (1, 2)
    )
    assert one.stdout == two.stdout
    assert results(tmp_path / "1.db") == results(tmp_path / "2.db")
    verdict = json.loads(one.stdout)
    assert (verdict["verdict"], verdict["stronger"]) == ("H0", "greedy")
    assert verdict["elo"] < verdict["high"] < 0


def test_it_gives_up_after_whole_deals(trekctl):
    verdict = json.loads(trekctl("duel", RANDOM, RANDOM, "--max-games=7", "--json").stdout)
    assert (verdict["verdict"], verdict["stronger"], verdict["games"]) == (None, None, 6)
    assert (verdict["new"], verdict["old"]) == ("random", "random-2")


def test_at_three_seats_both_face_the_same_deals_seats_and_field(trekctl, tmp_path):
    bots = f"new={GREEDY}", f"old={RANDOM}", "--field", f"x={GREEDY}", f"y={RANDOM}"
    verdict = json.loads(trekctl("duel", *bots, "--seed=1", "--json").stdout)
    assert (verdict["verdict"], verdict["games"]) == ("H1", 6 * verdict["deals"])
    tables, dice = {"new": Counter(), "old": Counter()}, set()
    with open_to_read(tmp_path / "trek.db") as db:
        for key in range(1, verdict["games"] + 1):
            log = [LogEvent.FromString(data) for data, _ in LocalArchive(db).links_by_key(key)]
            names = [player.name for player in log[0].started.players]
            (tested,) = tables.keys() & names
            names[names.index(tested)] = "either"
            tables[tested][log[0].started.deal_seed, *names] += 1
            dice.add(log[-1].ended.dice_seed)
    assert tables["new"] == tables["old"]
    assert set(tables["new"].values()) == {1}
    assert len(dice) == verdict["games"]


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ([RANDOM, "--elo1=-5"], "must be above elo0"),
        ([RANDOM, "--alpha=nan"], "alpha must be"),
        ([RANDOM, "--seats=9"], "seats 2 to 5"),
        ([RANDOM, "--seats=2", "--field", RANDOM, RANDOM], "too many"),
        ([RANDOM, RANDOM], "after --field"),
        ([RANDOM, "--max-games=1"], "at least 2"),
        (["human"], "`human`"),
        (["./missing"], "cannot start"),
    ],
)
def test_bad_input(trekctl, tmp_path, words, error):
    assert error in trekctl("duel", GREEDY, *words, code=2).stderr
    assert not (tmp_path / "trek.db").exists()


@pytest.mark.parametrize(
    ("verdict", "estimate", "elos", "stronger", "words"),
    [
        ("H1", (30, 10, 50), (0, 10), "n", "by about 30 Elo (95% interval 10 to 50)"),
        ("H1", (600, 300, None), (0, 10), "n", "by at least 300 Elo"),
        ("H0", (-600, None, -300), (0, 10), "o", "o is stronger than n, by at least 300 Elo"),
        ("H0", (-1, -8, 6), (0, 10), None, "n is not stronger than o by as much as 10 Elo"),
        ("H1", (1, -6, 8), (-10, 0), None, "n is not weaker than o by as much as 10 Elo"),
        (None, (-280, None, 300), (0, 10), None, "its lead is at most 300 Elo"),
    ],
)
def test_the_conclusion_in_words(verdict, estimate, elos, stronger, words):
    named, sentence = conclusion(verdict, Estimate(*estimate), ("n", "o"), *elos)
    assert named == stronger
    assert words in sentence
