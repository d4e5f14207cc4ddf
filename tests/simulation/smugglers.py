"""The simulation's outside game. Each secret in it is a word that can be searched for."""

import trek

HAND = 2


class Smugglers(trek.Game):
    """The highest card played wins a point. Every third step, one seat plays alone."""

    name = "smugglers"
    max_seats = 6
    # `failing` is the percentage of steps at which the rules raise.
    defaults = {"steps": 4, "failing": 0}  # noqa: RUF012

    def start(self, deal, dice):
        hands = [[_card(dice) for _ in range(HAND)] for _ in range(self.seats)]
        state = {"step": 0, "points": [0] * self.seats, "hands": hands, "stock": _card(dice)}
        return self._risked(state, dice), [{"port": deal.below(2**32)}]

    def legal(self, state):
        step = state["step"]
        if step >= self.options["steps"]:
            return {}
        seats = [step % self.seats] if step % 3 == 1 else range(self.seats)
        return {seat: ["pass", *state["hands"][seat]] for seat in seats}

    def allows(self, state, seat, action):
        """A card may come with a note."""
        card, note = action.split(" ")
        if note.endswith("!") and self.options["failing"]:
            raise RuntimeError(f"cannot read {action}")
        return card in state["hands"][seat]

    def apply(self, state, actions, dice):
        hands, points = [hand[:] for hand in state["hands"]], state["points"][:]
        played = {seat: each.split()[0] for seat, each in sorted(actions.items()) if each != "pass"}
        stock, events = state["stock"], []
        for seat, card in played.items():
            hands[seat][hands[seat].index(card)], stock = stock, _card(dice)
        if played:
            points[winner := max(played, key=played.get)] += 1
            events.append({"won": {"seat": winner}})
        state = {"step": state["step"] + 1, "points": points, "hands": hands, "stock": stock}
        return self._risked(state, dice), events

    def view(self, state, seat):
        if state["blind"]:
            raise RuntimeError(f"cannot show {state}")
        public = {"step": state["step"], "points": state["points"], **self.options}
        return public if seat is None else public | {"hand": state["hands"][seat]}

    def scores(self, state):
        return state["points"]

    def _risked(self, state, dice):
        failing = dice.below(100) < self.options["failing"]
        if failing and dice.below(3):
            raise RuntimeError(f"cannot go on from {state}")
        return state | {"blind": failing}


class SecretSmugglers(Smugglers):
    name = "secret-smugglers"
    secret_actions = True


def _card(dice):
    return f"card-{dice.below(2**32):08x}{dice.below(2**32):08x}"
