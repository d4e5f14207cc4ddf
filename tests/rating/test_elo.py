import math
import random

import choix
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rating.simulation import coverage, ladder_results, one_above, play, sampling_errors
from trek.errors import InputError
from trek.rating.elo import MAX_BOTS, rate
from trek.rating.results import Results
from trek.rating.scale import ELO_PER_LOGIT, expected_score, lead_for


def results_of(*games, deals=None):
    """A game is its bots' letters from first to last, or with `=` before them if all drew."""
    results = Results()
    for number, game in enumerate(games):
        names = game.lstrip("=")
        ranks = [1] * len(names) if game[0] == "=" else range(1, len(names) + 1)
        results.add([(name, None) for name in names], ranks, deals and deals[number])
    return results


def rated(*games, deals=None, **options):
    return {rating.bot[0]: rating for rating in rate(results_of(*games, deals=deals), **options)}


def random_games(count):
    rng = random.Random(1)
    return [
        "".join(sorted(rng.sample("abcdef", rng.randint(2, 5)), key=lambda n: rng.gauss(ord(n), 3)))
        for _ in range(count)
    ]


def test_two_bots_have_the_closed_form_and_draws_count_half():
    a, b = rated(*["ab"] * 6, "ba", *["=ab"] * 3, prior=0).values()
    assert a.elo - b.elo == pytest.approx(400 * math.log10(3))
    assert a.elo + b.elo == pytest.approx(3000)
    assert (a.games, a.wins, a.points, a.note) == (10, 6, 7.5, None)


def test_the_fit_equals_an_independent_one():
    results = results_of(*random_games(200))
    pairs = [(a, b) for game in results.pairs() for a, b, _ in game]
    strengths = choix.ilsr_pairwise(len(results.bots), pairs, tol=1e-12)
    expected = dict(zip(results.bots, 1500 + ELO_PER_LOGIT * strengths, strict=True))
    assert {r.bot: r.elo for r in rate(results, prior=0)} == pytest.approx(expected, abs=1e-4)


def test_the_order_of_games_does_not_matter():
    games = random_games(100)
    assert rate(results_of(*games)) == rate(results_of(*reversed(games)))


def test_winner_only_recovers_the_strengths():
    results = Results(winner_only=True)
    for deal in play(np.random.default_rng(1), [200, 0, -200], 2000, 0):
        for ranks in deal:
            results.add([("a", None), ("b", None), ("c", None)], ranks)
    assert [rating.elo for rating in rate(results)] == pytest.approx([1700, 1500, 1300], abs=12)


def test_versions_are_rated_apart():
    results = Results()
    results.add([("a", "new"), ("a", None)], [1, 2])
    assert [rating.bot for rating in rate(results)] == [("a", "new"), ("a", None)]


def test_a_long_even_match_has_the_textbook_interval():
    a = rated(*["ab", "ba"] * 500)["a"]
    assert a.high - 1500 == pytest.approx(1.96 * ELO_PER_LOGIT / math.sqrt(250) / 2, rel=0.03)


def test_copies_of_a_game_within_its_deal_add_no_certainty():
    games = ["ab", "ab", "ba"] * 20
    once = rated(*games, prior=0)["a"]
    copied = rated(*games * 4, deals=[*range(60)] * 4, prior=0)["a"]
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.1)


@pytest.mark.parametrize(
    ("elos", "seats", "tied", "most"),
    [
        (one_above(0.5, 2), 2, 0.5, 0.99),
        (one_above(0.5, 5), 5, 0.5, 0.99),
        (one_above(0.97, 2), 2, 0, 1),
        (one_above(0.9, 5), 5, 1, 1),
        ([500, 500, 0, 0], 2, 1, 1),
    ],
)
@pytest.mark.slow
def test_intervals_cover_the_truth_after_ten_deals(elos, seats, tied, most):
    assert 0.93 <= coverage(np.random.default_rng(1), elos, seats, 10, tied, runs=250) <= most


def test_no_games():
    results = Results()
    assert rate(results) == []
    results.enter(("idle", None))
    results.add([("a", None), ("b", None)], [1, 2])
    idle = rate(results)[-1]
    assert (idle.bot[0], idle.elo, idle.low, idle.note) == ("idle", 1500, None, "no games")


def test_one_deal_gives_no_interval():
    a = rated("ab", "ab", deals=[7, 7])["a"]
    assert a.elo > 1500
    assert (a.low, a.high, a.note) == (None, None, "one deal is too few for an interval")


def test_all_draws_are_no_certainty():
    a = rated(*["=ab"] * 20)["a"]
    assert a.elo == 1500
    assert a.low < 1450 < 1550 < a.high


def test_a_perfect_score_is_finite_and_says_so():
    a, b = rated(*["ab"] * 20).values()
    assert 1500 < a.low < a.elo < a.high
    assert a.high - a.elo > a.elo - a.low
    assert a.note.startswith("won every game")
    assert b.note.startswith("lost every game")


def test_the_prior_is_weak():
    a, b = rated(*["ab", "ab", "ab", "ba"] * 25).values()
    assert a.elo - b.elo == pytest.approx(lead_for(0.75), abs=2)


def test_no_prior_and_a_sweep_is_refused_by_name():
    games = "cd", "dc", "ab", "ba", "ac", "bd"
    with pytest.raises(InputError, match="no finite answer: 'a', 'b' won every game"):
        rated(*games, prior=0)
    assert rated(*games)["a"].note.startswith("in a group of 2 that gave no point")


def test_groups_that_never_met_are_not_compared():
    for rating in rated(*["ab", "ab", "ba", "cd", "dc"] * 5, prior=0).values():
        assert (rating.low, rating.high) == (None, None)
        assert rating.note == "comparable only within its group of 2 bots"


def test_a_stray_pair_does_not_cost_the_rest_their_intervals():
    games = random_games(50)
    assert rated(*games, "xy")["a"].low == rated(*games)["a"].low


def test_classic_updates_game_by_game():
    gain = 32 * expected_score(32)
    assert rated("ab", "ba", method="classic")["a"].elo == pytest.approx(1516 - gain)
    table = rated("abc", method="Classic", k=10)
    assert [(r.elo, r.low) for r in table.values()] == [(1510, None), (1500, None), (1490, None)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "clasic"}, "did you mean 'classic'"),
        ({"prior": -1}, "prior must be"),
        ({"prior": math.nan}, "prior must be"),
        ({"k": math.inf}, "k must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        rated("ab", **options)


def test_too_many_bots():
    results = Results()
    for number in range(MAX_BOTS + 1):
        results.enter((str(number), None))
    with pytest.raises(InputError, match="100,001 bots are more than the 100,000"):
        rate(results)


def test_too_many_pairs(monkeypatch):
    monkeypatch.setattr("trek.rating.pair_scores.MAX_PAIRS", 3)
    assert len(rated("abc", "cba")) == 3
    with pytest.raises(InputError, match="more than 3 different pairs"):
        rated("abc", "ad")


@pytest.mark.parametrize(("seats", "blur"), [(2, 70), (4, 500)])
def test_a_large_fields_figures_are_close_to_the_exact_ones(seats, blur):
    results = ladder_results(np.random.default_rng(1), 450, 40, seats, blur)
    # Two that never met the rest, and two that met them twice and each other often.
    for game in ["xy", "yx", *["uv", "vu"] * 100]:
        results.add([(name, "") for name in game], [1, 2])
    for _ in range(2):
        results.add([("u", ""), results.bots[0]], [1, 1])
    elo, ends, widened = sampling_errors(results, exact_up_to=50)
    assert elo < 1e-5
    assert 0 < ends.mean() < 0.01 and ends.max() < 0.2
    assert -0.001 < widened < 0.05


def test_a_large_field_is_rated_alike_in_any_order_and_names_its_sweepers(monkeypatch):
    monkeypatch.setattr("trek.rating.curvature.MOST_EXACT", 2)
    games = random_games(100)
    assert rate(results_of(*games)) == rate(results_of(*reversed(games)))
    with pytest.raises(InputError, match="'x', 'y' won every game"):
        rated(*games, "xy", "yx", "xa", prior=0)
    monkeypatch.setattr("trek.rating.curvature._MOST_ITERATIONS", 1)
    with pytest.raises(InputError, match="too loosely"):
        rated(*games)


@pytest.mark.filterwarnings("error")
@settings(deadline=None, derandomize=True, max_examples=150)
@given(
    st.lists(st.text("abcdef", min_size=2, max_size=4) | st.just("=ab"), max_size=8),
    st.sampled_from([1, 100]),
    st.sampled_from([0.001, 0.5, 1000]),
)
def test_any_results_give_finite_figures_or_a_note(games, copies, prior):
    for rating in rate(results_of(*games * copies), prior=prior):
        assert math.isfinite(rating.elo)
        if rating.low is None:
            assert rating.high is None
            assert rating.note
        else:
            assert -math.inf < rating.low < rating.elo < rating.high < math.inf


@pytest.mark.parametrize("games", [20, 40, 200])
def test_one_more_win_never_lowers_the_bottom_of_the_interval(games):
    lows = []
    for losses in 2, 1, 0:
        results = Results()
        for game in range(games):
            lost = game % 2 == 0 and game // 2 < losses
            results.add([("a", None), ("b", None)], [2, 1] if lost else [1, 2], game // 2)
        lows.append(rate(results)[0].low)
    assert 1500 < lows[0] < lows[1] < lows[2]
