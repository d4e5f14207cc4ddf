"""Tries each action on the forward model, against random replies, and takes the best on average."""

from random import Random

import trekbot
from trekbot import Position, TrickyTrekView

TRIES = 6
WIN = 100


def choose(turn: trekbot.Turn) -> str:
    now = turn.position()

    def promise(action: str) -> int:
        tries = (now.after(guess(now, turn.random) | {turn.seat: action}) for _ in range(TRIES))
        return sum(worth(position, turn.seat) for position in tries)

    return max(turn.legal, key=promise)


def guess(position: Position, random: Random) -> dict[int, str]:
    return {seat: random.choice(legal) for seat, legal in position.legal.items()}


def worth(position: Position, seat: int) -> int:
    view = position.view(seat)
    if not isinstance(view, TrickyTrekView):
        return position.scores[seat]
    if position.over:
        return WIN if position.ranks[seat] == 1 else -WIN
    # A full stomach is distance still to come.
    return view.lions[seat] + 2 * sum(view.stomach) + 4 * len(view.stomach) - len(view.row)


if __name__ == "__main__":
    trekbot.run(choose)
