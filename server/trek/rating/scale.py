"""The Elo scale: 400 points are odds of ten to one."""

from math import log, log10

CENTRE = 1500.0
ELO_PER_LOGIT = 400 / log(10)
Z_95 = 1.959964  # 95% of a normal distribution lies within this many standard deviations


def expected_score(lead: float) -> float:
    """The mean score of a bot that is `lead` Elo stronger than its opponent."""
    return 1 / (1 + 10 ** min(-lead / 400, 300))


def lead_for(score: float) -> float:
    """The lead in Elo that gives this mean score, which lies strictly between 0 and 1."""
    return 400 * log10(score / (1 - score))
