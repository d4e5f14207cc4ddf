"""What a duel showed, in figures and in words."""

from dataclasses import dataclass

from trek.rating.sprt import Estimate, Verdict


@dataclass(frozen=True)
class DuelResult:
    """`elo` is `new`'s lead, and `low` and `high` bound its 95% interval where the scores do.

    `verdict` is None if the games ran out. `stronger` names a bot only if the duel showed it to be.
    """

    new: str
    old: str
    verdict: Verdict | None
    stronger: str | None
    elo: float
    low: float | None
    high: float | None
    games: int
    deals: int
    llr: float
    elo0: float
    elo1: float
    faults: dict[str, int]
    text: str


def conclusion(
    verdict: str | None, estimate: Estimate, names: tuple[str, str], elo0: float, elo1: float
) -> tuple[str | None, str]:
    """The stronger bot, if the duel showed that one is, and a sentence."""
    new, old = names
    elo, low, high = estimate
    if verdict == "H1" and (elo0 >= 0 or (low is not None and low > 0)):
        return new, f"{new} is stronger than {old}, by {_margin(estimate)}."
    if verdict == "H0" and (elo1 <= 0 or (high is not None and high < 0)):
        reverse = Estimate(-elo, high and -high, low and -low)
        return old, f"{old} is stronger than {new}, by {_margin(reverse)}."
    lead = f"its lead is {_margin(estimate)}."
    if verdict == "H1":
        return None, f"{new} is not weaker than {old} by as much as {-elo0:g} Elo: {lead}"
    if verdict == "H0":
        return None, f"{new} is not stronger than {old} by as much as {elo1:g} Elo: {lead}"
    return None, f"--max-games ran out before the test reached a verdict on {new}. So far {lead}"


def _margin(estimate: Estimate) -> str:
    elo, low, high = (None if end is None else round(end) for end in estimate)
    if low is not None and high is not None:
        return f"about {elo} Elo (95% interval {low} to {high})"
    if low is not None:
        return f"at least {low} Elo (95% sure; the scores set no upper bound)"
    if high is None:
        return "unknown, as no deal was played to its end"
    return f"at most {high} Elo (95% sure; the scores set no lower bound)"
