"""Leaps as far as one animal will take it, and fights for as long as it cannot be wiped out."""

import trekbot


def choose(turn: trekbot.Turn) -> str:
    if isinstance(turn.view, trekbot.EchoTangoView):
        return "fight" if turn.view.ships[turn.seat].population > 1 else "retreat"
    if "forward" in turn.legal:
        return "forward"
    return [pick for pick in turn.legal if "+" not in pick][-1]  # lowest energy comes first


if __name__ == "__main__":
    trekbot.run(choose)
