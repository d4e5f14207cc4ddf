"""Plays games straight through the rules, giving players the messages that a referee would."""

from pathlib import Path
from typing import Any, NamedTuple

from trek.games.chance import Chance, derive
from trek.games.registry import GAMES
from trek.v1.play_pb2 import GameStart, Turn


class Played(NamedTuple):
    standing: Any
    events: list
    actions: list


def options_of(game, **given):
    return GAMES[game].read_options(given, Path())


def play(game, makers, deal, dice=0, options=None):
    """One game. `makers` has, by seat, a function from a GameStart to a player."""
    options = options or options_of(game)
    rules = GAMES[game].rules(options, len(makers))
    seed = f"{deal}/{dice}".encode()
    names, seeds = [f"bot {seat}" for seat in range(len(makers))], Chance(derive(seed, "bots"))
    players = [
        make(
            GameStart(
                game=game, seat=seat, players=names, options=options, bot_seed=seeds.below(1 << 31)
            )
        )
        for seat, make in enumerate(makers)
    ]
    chance = Chance(seed)
    state, events = rules.start(Chance(str(deal).encode()), chance)
    told, history = [0] * len(makers), []
    while legal := rules.legal(state):
        actions = {}
        for seat in legal:
            turn = Turn(
                seat=seat,
                step=len(history),
                legal=legal[seat],
                view=rules.view(state, seat),
                events=events[told[seat] :],
                first_event=told[seat],
            )
            told[seat] = len(events)
            actions[seat] = players[seat].choose(turn)
        history.append(actions)
        state, more = rules.apply(state, actions, chance)
        events = events + more
    return Played(rules.standing(state), events, history)


def rotations(game, hero, rival, seats, deals, options=None):
    """The hero's seat and the standing, for each deal with the hero in each seat in turn."""
    for deal in deals:
        for seat in range(seats):
            makers = [hero if other == seat else rival for other in range(seats)]
            yield seat, play(game, makers, deal, seat, options).standing


def win_share(games):
    """A first place that n seats share counts as 1/n of a win."""
    wins = [(standing.ranks[seat] == 1) / standing.ranks.count(1) for seat, standing in games]
    return sum(wins) / len(wins)
