import random
from collections import Counter
from itertools import combinations
from math import comb

import pytest

from trek.errors import InputError
from trek.match.setup import seating
from trek.rating.results import points
from trek.tournament.formats import make_format
from trek.tournament.formats.base import PlayedRound, Round

SEED = b"seed"


def field(size):
    return [f"{number:03}" for number in range(size)]


def played(round, strength=lambda bot: -int(bot)):
    """One game a table; by default the lower number wins."""
    worth = [points([-strength(bot) for bot in table]) for table in round.tables]
    return PlayedRound(round, worth, [[1] * len(table) for table in round.tables])


def run(format, withdrawn=(), history=(), **options):
    history = list(history)
    while round := format.next_round(history, withdrawn):
        history.append(played(round, **options))
    return history


def tables_of(history):
    return [table for each in history for table in each.round.tables]


def meetings(tables):
    return Counter(pair for table in tables for pair in combinations(sorted(table), 2))


def order(format, history, withdrawn=()):
    standings = format.standings(history, withdrawn)
    assert [row.rank for row in standings] == list(range(1, len(standings) + 1))
    return [row.bot for row in standings]


def history_of(*games):
    """A game is two letters and the first's points."""
    round = Round([tuple(bots) for bots, _ in games])
    return [PlayedRound(round, [[won, 1 - won] for _, won in games], [[1, 1]] * len(games))]


@pytest.mark.parametrize("seats", [2, 3, 5])
def test_every_bot_takes_every_seat_of_a_deal_once(seats):
    rotations = [seating(field(seats), SEED, rotation) for rotation in range(seats)]
    assert all(sorted(seat) == field(seats) for seat in zip(*rotations, strict=True))


def test_neighbours_vary_from_deal_to_deal():
    assert len({tuple(seating("abcd", bytes([deal]), 0)) for deal in range(200)}) == 24


@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (7, 2), (7, 3), (9, 5), (5, 5)])
def test_a_round_robin_plays_every_table(bots, seats):
    format = make_format("Round Robin", field(bots), seats, SEED)
    history = run(format)
    assert tables_of(history) == list(combinations(field(bots), seats))
    assert format.table_count() == comb(bots, seats)
    assert order(format, history) == field(bots)


def test_a_huge_round_robin_is_counted_and_indexed_without_being_built():
    assert make_format("round-robin", field(3000), 8, SEED).table_count() == comb(3000, 8)
    tables = make_format("round-robin", field(500), 5, SEED).next_round([]).tables
    assert (len(tables), tables[-1]) == (comb(500, 5), tuple(field(500)[-5:]))


@pytest.mark.parametrize(
    ("bots", "seats", "count", "spread"),
    [
        (7, 3, 7, 0),
        (9, 3, 12, 0),
        (13, 4, 13, 0),
        (7, 3, 28, 0),
        (11, 2, 30, 1),
        (40, 2, 39, 1),
        (40, 2, 40, 1),
        (21, 3, 10, 1),
        (30, 4, 40, 1),
        (12, 5, 100, 2),
    ],
)
def test_max_tables_is_even_and_connected(bots, seats, count, spread):
    format = make_format("round-robin", field(bots), seats, SEED, max_tables=count)
    tables = tables_of(run(format))
    assert len(set(map(frozenset, tables))) == len(tables) == format.table_count() == count
    met = [meetings(tables)[pair] for pair in combinations(field(bots), 2)]
    assert max(met) - min(met) <= spread
    sat = Counter(bot for table in tables for bot in set(table))
    assert sat.total() == count * seats
    assert max(sat.values()) - min(sat.values()) <= 1
    group = {"000"}
    for _ in tables:
        group = group.union(*(table for table in tables if group & set(table)))
    assert len(group) == bots


def test_challengers_meet_the_same_field_and_not_each_other():
    format = make_format("gauntlet", "abcde", 3, SEED, challengers=2)
    tables = ["".join(table) for table in format.next_round([]).tables]
    assert tables == ["acd", "bcd", "ace", "bce", "ade", "bde"]
    assert format.table_count() == 6
    assert list(format.next_round([], {"a", "d"}).tables) == [("b", "c", "e")]
    assert format.next_round([], {"a", "b"}) is None


def test_a_gauntlet_with_max_tables_still_meets_the_whole_field():
    format = make_format("gauntlet", field(10), 3, SEED, challengers=2, max_tables=9)
    tables = tables_of(run(format))
    assert len(tables) == format.table_count() == 8
    assert {bot for table in tables if "001" in table for bot in table} == set(field(10)[1:])


@pytest.mark.parametrize(
    ("bots", "seats", "rounds"), [(5, 2, 5), (8, 2, 4), (9, 2, 5), (33, 2, 12), (17, 3, 4)]
)
@pytest.mark.parametrize("seed", range(4))
def test_swiss_has_no_repeats_and_no_second_byes(bots, seats, rounds, seed):
    rng = random.Random(seed)
    format = make_format("swiss", field(bots), seats, bytes([seed]), rounds=rounds)
    history = run(format, strength=lambda _: rng.randrange(4))
    for each in history:
        assert sorted([*each.round.byes, *sum(each.round.tables, ())]) == field(bots)
    assert len(tables_of(history)) == format.table_count()
    assert set(meetings(tables_of(history)).values()) == {1}
    assert set(Counter(bot for each in history for bot in each.round.byes).values()) <= {1}


def test_swiss_pairs_like_scores_and_finds_the_best():
    format = make_format("swiss", field(16), 2, SEED)
    history = run(format)
    winners = {min(table) for table in history[0].round.tables}
    assert all((a in winners) == (b in winners) for a, b in history[1].round.tables)
    assert (len(history), order(format, history)[0]) == (4, "000")


def test_swiss_spreads_the_repeats_and_byes_it_cannot_avoid():
    history = run(make_format("swiss", field(11), 4, SEED, rounds=5))
    for number, each in enumerate(history):
        met = meetings(tables_of(history[:number]))
        bots = set(sum(each.round.tables, ()))
        splits = [(table, bots - set(table)) for table in combinations(bots, 4)]
        repeats = [sum(met[pair] for pair in meetings(s)) for s in (each.round.tables, *splits)]
        assert repeats[0] == min(repeats)
    byes = Counter(bot for each in history for bot in each.round.byes)
    assert (len(byes), max(byes.values())) == (11, 2)


def test_the_swiss_bye_goes_to_the_lowest_without_one():
    format = make_format("swiss", field(9), 2, SEED)
    history = run(format)
    had = history[0].round.byes
    assert (
        history[1].round.byes == [bot for bot in order(format, history[:1]) if bot not in had][-1:]
    )


@pytest.mark.parametrize("bots", [2, 3, 5, 8, 13])
def test_a_knockout_keeps_the_top_seeds_apart(bots):
    format = make_format("knockout", field(bots), 2, SEED)
    history = run(format)
    assert len(tables_of(history)) == format.table_count() == bots - 1
    assert sorted(history[0].round.byes) == field(2 ** len(history) - bots)
    assert history[-1].round.tables == [("000", "001")]
    assert format.winners(history) == [list(map(min, each.round.tables)) for each in history]
    assert order(format, history)[:2] == ["000", "001"]


def test_a_drawn_knockout_table_goes_by_lot():
    champions = set()
    for seed in range(30):
        format = make_format("knockout", field(4), 2, bytes([seed]))
        history = run(format, strength=lambda _: 0)
        assert format.winners(history)[-1] == order(format, history)[:1]
        champions.add(order(format, history)[0])
    assert len(champions) == 4


def test_knockout_withdrawals():
    format = make_format("knockout", field(8), 2, SEED)
    first = played(format.next_round([]))
    assert format.next_round([first], {"000"}).tables[0] == ("007", "003")
    assert format.next_round([first], {"000", "007"}) == Round([("001", "002")], ["003"])
    history = run(format, {"000"}, [first, played(format.next_round([first]))])
    assert format.winners(history, {"000"})[0][0] == "000"
    assert history[-1].round.tables == [("003", "001")]


@pytest.mark.parametrize("name", ["round-robin", "gauntlet", "swiss", "knockout"])
@pytest.mark.parametrize("seed", range(10))
def test_the_withdrawn_play_no_more_and_stand_last(name, seed):
    rng = random.Random(seed)
    format = make_format(name, field(9), 2, SEED)
    history, withdrawn = [], set(rng.sample(field(9), 1))
    while round := format.next_round(history, withdrawn):
        assert withdrawn.isdisjoint([*round.byes, *sum(round.tables, ())])
        history.append(played(round))
        withdrawn.update(rng.sample(field(9), rng.randrange(6)))
    assert set(order(format, history, withdrawn)[-len(withdrawn) :]) == withdrawn


@pytest.mark.parametrize("seed", range(8))
def test_tie_breaks(seed):
    format = make_format("round-robin", "abcd", 2, bytes([seed]))
    head_to_head = history_of(("ba", 1), ("ac", 1), ("ad", 1), ("bc", 1), ("db", 1), ("cd", 1))
    assert order(format, head_to_head) == list("bacd")
    # b and c drew, but b took its other point from the leader.
    stronger = history_of(("bc", 0.5), ("ba", 1), ("db", 1), ("ac", 1), ("cd", 1), ("ad", 1))
    assert order(format, stronger) == list("abcd")
    swiss = make_format("swiss", "abcd", 2, bytes([seed]))
    assert order(swiss, history_of(("ab", 1), ("cd", 1), ("bd", 1)))[:2] == list("ac")


def test_unplayed_tables_do_not_count():
    format = make_format("round-robin", "abc", 2, SEED)
    history = [
        PlayedRound(format.next_round([]), [[1, 3], [0, 0], [0, 0]], [[4, 4], [0, 0], [0, 0]])
    ]
    assert [(row.bot, row.points) for row in format.standings(history)] == [
        ("b", 3),
        ("a", 1),
        ("c", 0),
    ]


@pytest.mark.parametrize(
    ("name", "bots", "seats", "options", "message"),
    [
        ("swis", "ab", 2, {}, "did you mean 'swiss'"),
        ("swiss", "ab", 3, {}, "2 bots cannot fill a table of 3"),
        ("swiss", "ab", 1, {}, "seats must be 2 or more"),
        ("swiss", "aba", 2, {}, "2 bots are called 'a'"),
        ("swiss", "ab", 2, {"rounds": 0}, "rounds must be"),
        ("swiss", field(3001), 2, {}, "limit of 3,000"),
        ("knockout", "abc", 3, {}, "2 seats a table"),
        ("knockout", "abc", 2, {"rounds": 2}, "rounds is for swiss"),
        ("gauntlet", "abcd", 3, {"challengers": 3}, "from 1 to 2"),
        ("round-robin", "abcdefg", 3, {"max_tables": 2}, "too few .* takes 3"),
        ("round-robin", field(99), 5, {"max_tables": 10**6}, "limit of 100,000"),
    ],
)
def test_impossible_set_ups(name, bots, seats, options, message):
    with pytest.raises(InputError, match=message):
        make_format(name, bots, seats, SEED, **options)
