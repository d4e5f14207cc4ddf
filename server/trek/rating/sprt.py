"""A sequential probability ratio test of whether one bot is stronger than another."""

from collections import Counter
from math import log, log1p
from typing import Literal, NamedTuple

from trek.errors import InputError
from trek.rating.scale import Z_95, expected_score, lead_for

MAX_ELO = 1000
MIN_GAP = 0.01
MIN_ERROR = 1e-9

# Shares of its purse that each of three gamblers stakes on every deal, and the share of each
# error rate that is spent on their stopping the test early.
_STAKES = (0.25, 0.6, 0.95)
_EARLY_SHARE = 0.02

Verdict = Literal["H0", "H1"]


class Estimate(NamedTuple):
    """NEW's lead in Elo with a 95% interval. An end is None if the scores set no bound there."""

    elo: float
    low: float | None
    high: float | None


class Sprt:
    """Tests H0, that NEW leads by at most `elo0`, against H1, that it leads by at least `elo1`.

    `alpha` is the chance of H1 when H0 is true, and `beta` the reverse. The first verdict stands.

    Set `against_field` when the two do not meet but each plays the same field, and a score is
    0.5 + (NEW's points - OLD's points) / 2. A lead moves such a score half as far.
    """

    def __init__(
        self,
        elo0: float,
        elo1: float,
        alpha: float = 0.05,
        beta: float = 0.05,
        *,
        against_field: bool = False,
    ) -> None:
        for name, elo in ("elo0", elo0), ("elo1", elo1):
            if not -MAX_ELO <= elo <= MAX_ELO:
                raise InputError(f"{name} must be from -{MAX_ELO} to {MAX_ELO}, not {elo:g}")
        if elo1 < elo0 + MIN_GAP:
            raise InputError(f"elo1 ({elo1:g}) must be above elo0 ({elo0:g}) by {MIN_GAP} or more")
        for name, rate in ("alpha", alpha), ("beta", beta):
            if not MIN_ERROR <= rate < 0.5:
                raise InputError(f"{name} must be from {MIN_ERROR:g} to below 0.5, not {rate:g}")
        self.elo0, self.elo1 = float(elo0), float(elo1)
        self.bounds = log(beta / (1 - alpha)), log((1 - beta) / alpha)
        self.deals = 0
        self.llr = 0.0
        self.verdict: Verdict | None = None
        self._scale = 2 if against_field else 1
        self._means = expected_score(elo0 / self._scale), expected_score(elo1 / self._scale)
        self._scores: Counter[float] = Counter()
        self._against_h0 = _BettingTest(self._means[0], alpha * _EARLY_SHARE)
        self._against_h1 = _BettingTest(1 - self._means[1], beta * _EARLY_SHARE)

    def add(self, score: float) -> None:
        """Count one deal: NEW's mean score over its rotations, from 0 to 1."""
        score = round(score, 9)
        if not 0 <= score <= 1:
            raise ValueError(f"a deal's score is from 0 to 1, not {score}")
        self.deals += 1
        self._scores[score] += 1
        self.llr = self._misfit(self._means[0]) - self._misfit(self._means[1])
        if self.verdict:
            return
        if self._against_h1.win(1 - score) or self.llr <= self.bounds[0]:
            self.verdict = "H0"
        elif self._against_h0.win(score) or self.llr >= self.bounds[1]:
            self.verdict = "H1"

    @property
    def ended_early(self) -> bool:
        """Whether lopsided scores gave a verdict before the ratio reached a bound."""
        return self.verdict is not None and self.bounds[0] < self.llr < self.bounds[1]

    def estimate(self) -> Estimate:
        if not self.deals:
            return Estimate(0.0, None, None)
        mean = sum(score * count for score, count in self._scores.items()) / self.deals
        # A perfect score is shown as if half a drawn deal had been played too.
        shown = mean if 0 < mean < 1 else (mean * self.deals + 0.25) / (self.deals + 0.5)
        low = self._interval_end(mean, 0) if mean > 0 else None
        high = self._interval_end(mean, 1) if mean < 1 else None
        return Estimate(self._scale * lead_for(shown), low, high)

    def _interval_end(self, inside: float, outside: float) -> float:
        for _ in range(32):
            middle = (inside + outside) / 2
            if 2 * self._misfit(middle) < Z_95**2:
                inside = middle
            else:
                outside = middle
        return self._scale * lead_for(min((inside + outside) / 2, 1 - 1e-15))

    def _misfit(self, mean: float) -> float:
        """The log-likelihood lost by the best distribution on 0..1 that has this mean.

        It may put weight on 0 or 1 though neither was seen, so scores that never vary are no
        certainty. By duality the loss is the maximum of a concave function of one number.
        """
        gaps = [(score - mean, count) for score, count in self._scores.items()]
        low, high = -(1 - 1e-9) / (1 - mean), (1 - 1e-9) / mean
        tilt = 0.0
        for _ in range(60):
            slope = bend = 0.0
            for gap, count in gaps:
                term = gap / (1 + tilt * gap)
                slope += count * term
                bend += count * term * term
            low, high = (tilt, high) if slope > 0 else (low, tilt)
            if slope * slope <= 1e-10 * bend or abs(slope) * (high - low) < 1e-10:
                break
            tilt += slope / bend
            if not low < tilt < high:
                tilt = (low + high) / 2
        return sum(count * log1p(tilt * gap) for gap, count in gaps)


class _BettingTest:
    """Bet that scores run above `mean`, to end a lopsided duel long before the ratio could.

    If the scores do not, the chance that the purses ever grow by 1 / `risk` is at most `risk`
    (Ville's inequality).
    """

    def __init__(self, mean: float, risk: float) -> None:
        self._mean = mean
        self._goal = len(_STAKES) / risk
        self._purses = [1.0] * len(_STAKES)

    def win(self, score: float) -> bool:
        for gambler, stake in enumerate(_STAKES):
            self._purses[gambler] *= 1 + stake * (score / self._mean - 1)
        return sum(self._purses) >= self._goal
