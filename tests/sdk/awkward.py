"""An outside game with all that a bot's JSON, text and sealing could trip over."""

from typing import Any, ClassVar

import trek

# Each is the default once, so a bot that always plays the default must give every one back.
ACTIONS = [
    '"quoted" \\ back\\n /',
    "two\nlines\r\n\ttabbed ",
    "",
    "\ufeffmarked",
    "\x00\x01\b\f\x1f\x7f\x85\u2028\ufffd\uffff",
    "é ход 手 🦁",
    '","id":7}',
    "forward",
    "\x01" * 16_384,
]
# The longest that a game may allow, at 16,384 bytes. `legal` never lists it.
ORDER = '"\\\né🦁 order ' * 1024
ODDITIES = {
    "id": 7,
    "type": "end",
    "legal": ["wrong"],
    "rules": None,
    "__proto__": {"": [[], {}, True, False]},
    "numbers": [-0.5, 1e-07, 1.5e300, 5e-324, 2**53],
    "texts": ACTIONS[:-1],
}


class Awkward(trek.Game):
    """The state is the step. All seats decide at once, but for the last step, which asks seat 0."""

    name = "awkward"
    min_seats, max_seats = 2, 10
    # `bulk` is the size of the opening events. `extremes` adds what not every parser can give back.
    defaults: ClassVar = {"odd": ODDITIES, "bulk": 0, "extremes": True}
    secret_actions = True

    def start(self, deal: trek.Dice, dice: trek.Dice) -> tuple[int, list[Any]]:
        return 0, [{"json": ODDITIES}, {"id": None}, {"bulk": "x" * self.options["bulk"]}]

    def legal(self, state: int) -> dict[int, list[str]]:
        if state > len(ACTIONS):
            return {}
        seats = range(self.seats if state < len(ACTIONS) else 1)
        return dict.fromkeys(seats, ACTIONS[state:] + ACTIONS[:state])

    def allows(self, state: int, seat: int, action: str) -> bool:
        return action == ORDER

    def apply(self, state: int, actions: dict[int, str], dice: trek.Dice) -> tuple[int, list[Any]]:
        return state + 1, [{"first": actions[0]}]

    def view(self, state: int, seat: int | None) -> dict[str, Any]:
        view = {**ODDITIES, "step": state, "seat": seat, "order": ORDER}
        if self.options["extremes"]:
            deep: list[Any] = [10**400]
            for _ in range(200):
                deep = [deep]
            view["deep"] = deep
        return view

    def scores(self, state: int) -> list[int]:
        return [-seat for seat in range(self.seats)]

    def guess_state(self, view: dict[str, Any], seat: int, dice: trek.Dice) -> int:
        return int(view["step"])
