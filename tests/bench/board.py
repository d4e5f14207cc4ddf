"""Is retreating sometimes right and sometimes wrong? `python -m tests.bench.board [BOARD]`.

Two seats play with the greedy bot. Each decision is also played to the end both ways, and the
chooser's results are compared. Both ways share their dice, so that most of the luck cancels.
"""

import argparse
from collections import defaultdict
from functools import partial
from math import sqrt
from statistics import fmean, stdev

from tests.games.playing import options_of, rotations, win_share
from trek.games.chance import Chance
from trek.games.house import house_player
from trek.games.registry import GAMES
from trek.v1.play_pb2 import GameStart, Turn

GAME = "echo-tango"


class Always:
    def __init__(self, action, start):
        self._action = action

    def choose(self, turn):
        return self._action


def greedy_action(rules, state):
    player = house_player("greedy", GameStart(game=GAME, seat=state.mover))
    return player.choose(Turn(view=rules.view(state, state.mover)))


class SharedDice(Chance):
    """Rolls of a chosen attack come from a stream of their own, so that the rest stay in step."""

    def __init__(self, seed):
        super().__init__(seed)
        self._attacks = Chance(seed + b" attacks")
        self._hits_needed = 0

    def attack(self, defenders):
        self._hits_needed = defenders

    def roll(self):
        if not self._hits_needed:
            return super().roll()
        roll = self._attacks.roll()
        self._hits_needed = self._hits_needed - 1 if roll >= 4 else 0
        return roll


def wins_after(rules, state, action, seed):
    seat, dice = state.mover, SharedDice(seed)
    while rules.legal(state):
        action = action or greedy_action(rules, state)
        if action == "fight":
            dice.attack(rules.view(state, None).echo_tango.planet.population)
        state, _ = rules.apply(state, {state.mover: action}, dice)
        action = None
    return win_share([(seat, rules.standing(state))])


def gains_by_planet(options, games):
    """By planet's space, what fighting rather than retreating did to each chooser's win."""
    rules, dice = GAMES[GAME].rules(options, 2), Chance(b"board")
    gains = defaultdict(list)
    for _ in range(games):
        state, _ = rules.start(dice, dice)
        while rules.legal(state):
            seed = dice.below(1 << 32).to_bytes(4)
            fight, retreat = (wins_after(rules, state, act, seed) for act in ("fight", "retreat"))
            gains[state.ships[state.mover].at].append(fight - retreat)
            state, _ = rules.apply(state, {state.mover: greedy_action(rules, state)}, dice)
    return gains


def interval(gains):
    """The mean, and the half-width of its 95% interval."""
    return fmean(gains), 1.96 * stdev(gains) / sqrt(len(gains))


def greedy_against(action, options, deals):
    greedy = partial(house_player, "greedy")
    return win_share(rotations(GAME, greedy, partial(Always, action), 2, range(deals), options))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", nargs="?", help="a board file; default: the default board")
    parser.add_argument("--games", type=int, default=4000)
    args = parser.parse_args()
    options = options_of(GAME, **({"board": args.board} if args.board else {}))

    print("| space | planet | population | goods, in points | decisions | fighting adds to wins |")
    print("| --- " * 6 + "|")
    gains = gains_by_planet(options, args.games)
    for planet in options.echo_tango.board.planets:
        if len(gains[planet.at]) > 1:
            mean, error = interval(gains[planet.at])
            print(
                f"| {planet.at} | {planet.name} | {planet.population} |"
                f" {2 * planet.seeds + planet.livestock} | {len(gains[planet.at]):,} |"
                f" {100 * mean:+.1f} ± {100 * error:.1f} |"
            )
    print(f"\n{sum(map(len, gains.values())) / args.games:.1f} decisions a game")
    for action in "fight", "retreat":
        share = greedy_against(action, options, args.games)
        print(f"greedy wins {share:.1%} against a bot that always chooses {action}")


if __name__ == "__main__":
    main()
