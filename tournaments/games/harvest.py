"""A grid, with orders too many to list, and a drawing."""

import re
from typing import Any, NamedTuple

import trek

MOVES = {"N": (0, -1), "E": (1, 0), "S": (0, 1), "W": (-1, 0), ".": (0, 0)}
SIZE, CARTS = 9, 4


class State(NamedTuple):
    round: int
    grain: list[list[int]]  # by row, then column
    carts: list[list[list[int]]]  # by seat: each cart's x and y
    stored: list[int]


class Harvest(trek.Game):
    name = "harvest"
    aim = "Store the most grain. A cart takes all that is on its square, if it is there alone."
    rules_page = """
        # Harvest

        Each seat has four carts on a field of nine squares by nine, whose edges wrap round.
        All seats give their orders at once: a letter for each cart, such as `NE.W`. A cart goes
        north, east, south or west, or stays for `.`. Then each cart that is alone on its square
        stores the grain there, and one square, drawn by the dice, grows two more.
    """
    min_seats, max_seats = 2, 4
    defaults = {"rounds": 30}

    def start(self, deal: trek.Dice, dice: trek.Dice) -> tuple[State, list[Any]]:
        grain = [[deal.below(4) for _ in range(SIZE)] for _ in range(SIZE)]
        homes = [[2, 2], [6, 6], [6, 2], [2, 6]][: self.seats]
        return State(0, grain, [[home] * CARTS for home in homes], [0] * self.seats), []

    def legal(self, state: State) -> dict[int, list[str]]:
        if state.round >= self.options["rounds"]:
            return {}
        return {seat: ["....", "NESW", "ESWN", "SWNE", "WNES"] for seat in range(self.seats)}

    def allows(self, state: State, seat: int, action: str) -> bool:
        return bool(re.fullmatch(f"[NESW.]{{{CARTS}}}", action))

    def apply(
        self, state: State, actions: dict[int, str], dice: trek.Dice
    ) -> tuple[State, list[Any]]:
        carts = [list(map(moved, own, actions[seat])) for seat, own in enumerate(state.carts)]
        everyone = [cart for own in carts for cart in own]
        grain, stored, events = [row[:] for row in state.grain], state.stored[:], []
        for seat, own in enumerate(carts):
            for x, y in (cart for cart in own if everyone.count(cart) == 1):
                stored[seat], grain[y][x] = stored[seat] + grain[y][x], 0
            if gain := stored[seat] - state.stored[seat]:
                events.append({"stores": {"seat": seat, "grain": gain}})
        grain[dice.below(SIZE)][dice.below(SIZE)] += 2
        return State(state.round + 1, grain, carts, stored), events

    def view(self, state: State, seat: int | None) -> dict[str, Any]:
        return state._asdict()

    def scores(self, state: State) -> list[int]:
        return state.stored

    def draw_view(self, view: dict[str, Any], canvas: trek.Canvas) -> None:
        for y, row in enumerate(view["grain"]):
            for x, grain in enumerate(row):
                canvas.rect(x + 0.03, y + 0.03, 0.94, 0.94)
                if grain:
                    canvas.circle(x + 0.5, y + 0.5, min(0.08 * grain, 0.45), "goldenrod")
        for seat, own in enumerate(view["carts"]):
            for x, y in own:
                canvas.rect(x + 0.1 + seat % 2 * 0.42, y + 0.1 + seat // 2 * 0.42, 0.38, 0.38, seat)

    def greedy_player(self, turn: Any) -> str:
        """Sends each cart to the richest square beside it that no earlier cart is bound for."""
        grain, orders = turn.view["grain"], ""
        for cart in turn.view["carts"][turn.seat]:
            squares = {order: moved(cart, order) for order in turn.random.sample("NESW", 4)}
            order, (x, y) = max(squares.items(), key=lambda each: grain[each[1][1]][each[1][0]])
            grain[y][x], orders = -1, orders + order
        return orders


def moved(cart: list[int], order: str) -> list[int]:
    return [(at + step) % SIZE for at, step in zip(cart, MOVES[order], strict=True)]
