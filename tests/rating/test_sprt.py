import math

import numpy as np
import pytest

from tests.rating.simulation import duels
from trek.errors import InputError
from trek.rating.scale import expected_score, lead_for
from trek.rating.sprt import Sprt


def after(scores, *arguments, **options):
    test = Sprt(*arguments, **options)
    for score in scores:
        test.add(score)
    return test


def test_wins_and_losses_give_walds_ratio():
    test = after([1, 0, 1] * 10, 0, 20, 0.05, 0.1)
    p = expected_score(20)
    assert test.llr == pytest.approx(20 * math.log(2 * p) + 10 * math.log(2 * (1 - p)))
    assert test.bounds == pytest.approx((math.log(0.1 / 0.95), math.log(0.9 / 0.05)))
    assert test.verdict is None


@pytest.mark.parametrize(
    ("score", "elo0", "elo1", "verdict", "deals"),
    [
        (1, 0, 10, "H1", 12),
        (0, 0, 10, "H0", 12),
        (0.75, 0, 10, "H1", 21),
        (0.5, 0, 10, "H0", 101),
        (0.5, -10, 0, "H1", 101),
        (0.5, -5, 5, "H0", 578),
    ],
)
def test_scores_that_never_vary_end_the_duel(score, elo0, elo1, verdict, deals):
    assert after([score] * (deals - 1), elo0, elo1).verdict is None
    assert after([score] * deals, elo0, elo1).verdict == verdict


def test_the_first_verdict_stands():
    assert after([1] * 20 + [0] * 200, 0, 10).verdict == "H1"


@pytest.mark.parametrize(("seats", "level"), [(2, 0), (2, 0.6), (3, 0)])
@pytest.mark.slow
def test_error_rates(seats, level):
    rng = np.random.default_rng(1)
    # Twice the standard error of 300 duels is 2.5%.
    assert 0.01 < duels(rng, 0, 120, 0, 300, seats, level)[0] < 0.075
    assert 0.01 < 1 - duels(rng, 0, 120, 120, 300, seats, level)[0] < 0.075


def test_the_estimate_nears_the_normal_one():
    scores = [0, 0.25, 0.5, 0.75, 1, 1] * 100
    mean, error = np.mean(scores), 1.96 * np.std(scores) / math.sqrt(len(scores))
    expected = lead_for(mean), lead_for(mean - error), lead_for(mean + error)
    assert after(scores, 0, 10).estimate() == pytest.approx(expected, abs=0.5)
    doubled = after(scores, 0, 10, against_field=True).estimate()
    assert doubled.elo == pytest.approx(2 * lead_for(mean))


def test_estimates_claim_no_false_certainty():
    assert Sprt(0, 10).estimate() == (0, None, None)
    elo, low, high = after([1] * 12, 0, 10).estimate()
    assert 0 < low < elo < 1000
    assert high is None
    elo, low, high = after([0.5] * 10, 0, 10).estimate()
    assert low < -50 < elo < 50 < high


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((10, 10), "must be above elo0"),
        ((math.nan, 10), "elo0 must be"),
        ((0, 1e9), "elo1 must be"),
        ((0, 10, 0), "alpha must be"),
        ((0, 10, 0.05, 0.5), "beta must be"),
    ],
)
def test_bad_parameters(arguments, message):
    with pytest.raises(InputError, match=message):
        Sprt(*arguments)
