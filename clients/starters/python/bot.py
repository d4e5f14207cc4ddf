"""A bot for any trekctl game. What it prints shows up in `trekctl logs last`."""

import trekbot
from trekbot import EchoTangoView, TrickyTrekView

ENERGY = {"butterfly": 1, "mouse": 2, "rabbit": 3, "pig": 4, "deer": 5}


def choose(turn: trekbot.Turn) -> str:
    """Your thinking goes here: return one of `turn.legal`. To search, see `turn.position()`."""
    view = turn.view
    if isinstance(view, dict):
        # An outside game: read its view here, as in view["hand"].
        return turn.legal[0]
    if isinstance(view, EchoTangoView):
        return "fight" if worth_fighting(view, turn.seat) else "retreat"
    if "forward" in turn.legal:
        return "forward"
    return max(turn.legal, key=lambda pick: worth(pick, view, turn.seat))


def worth(pick: str, view: TrickyTrekView, seat: int) -> int:
    """How good a pick such as `mouse+pig` looks, if no other lion moved first."""
    spent = [ENERGY[animal] for animal in pick.split("+")]
    # The row runs from rear to front, with 0 for a lion. What we spend joins it at the front.
    ahead = [prey for prey in view.row[view.lions[seat] :] if prey] + spent
    leap = sum(spent)
    if leap >= len(ahead):
        return 1000  # reaches the front, and wins
    return leap + 2 * ahead[leap - 1] - 8 * len(spent)


def worth_fighting(view: EchoTangoView, seat: int) -> bool:
    """Each hit on a planet costs 1 population on average, which is 3 points."""
    ship, planet = view.ships[seat], view.planet
    loot = 2 * planet.seeds + planet.livestock
    return loot > 3 * planet.population and ship.population > planet.population + 1


if __name__ == "__main__":
    trekbot.run(choose)
