"""Tries the methods that an outside game need not have. A problem's kind is the method's name."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches

from trek.check.playouts import Position, Sample, positions
from trek.check.scenarios import play_step
from trek.errors import RulesFailed
from trek.games.chance import Dice
from trek.games.outside.canvas import drawing
from trek.games.outside.forward import ForwardRules
from trek.games.outside.guard import guarded
from trek.games.outside.interface import Game
from trek.games.outside.rules import OutsideRules
from trek.games.outside.spec import OutsideGame
from trek.games.outside.words import own_sentences
from trek.games.plain import json_object
from trek.inputs.text import quoted
from trek.match import messages
from trek.match.referee import Referee
from trek.match.setup import DEFAULT_CLOCK
from trek.seats.house import outside_player
from trek.v1.game_pb2 import Options, Player
from trek.v1.log_pb2 import Started

_MOST_POSITIONS = 30
_HOUSE_STEPS = 20
_MEMBERS = ["secret_actions", "min_seats", "max_seats", "defaults", "rules_page", "allows"]
_MEMBERS += ["describe_event", "draw_view", "guess_state", "greedy_player", "search_player"]
_JUNK = ["", " ", "\n", "\0", "é🙂", "x" * 10_000, ",", ";", ":", "a b c"]
_JUNK += ["0", "-1", "+1", "01", "0.5", "1e0", "1e9", "9" * 30, "nan", "inf", "²"]
_JUNK += ["null", "true", "[]", "{}", "[[]]", "[null]", '{"a":1}', '"a"', "[" * 5000]


def problems(game: OutsideGame, options: Options, sample: Sample) -> Iterator[tuple[str, str]]:
    rules = game.rules(options, sample.seats)
    yield from _misspelt(type(rules.game))
    every = list(positions(rules, sample))
    some = [*every[:: 1 + len(every) // _MOST_POSITIONS], every[-1]]
    trials: dict[str, Callable[[], object]] = {
        "allows": lambda: _try_allows(rules, some, sample.chance("junk")),
        "describe_event": lambda: _try_words(rules, every),
        "draw_view": lambda: _try_drawing(rules, some),
        "guess_state": lambda: _try_guesses(rules, some, sample.chance("guess")),
    }
    if sample.number == 0:
        trials["greedy_player"] = lambda: _try_player(game, options, sample, "greedy")
        trials["search_player"] = lambda: _try_player(game, options, sample, "search")
    for member, trial in trials.items():
        try:
            if hasattr(rules.game, member):
                trial()
        except RulesFailed as failure:
            yield member, f"With {sample.seats} seats, in `{member}`: {failure}"


def _misspelt(kind: type[Game]) -> Iterator[tuple[str, str]]:
    """`secret_action = True` would keep nothing secret, and nothing else would show it."""
    own = {name for base in kind.__mro__ if base not in Game.__mro__ for name in vars(base)}
    unset = [member for member in _MEMBERS if member not in own]
    for name in sorted(own - {*_MEMBERS}):
        if not name.startswith("_") and (meant := get_close_matches(name, unset, 1, 0.85)):
            mend = "If not, start its name with an underscore."
            yield (
                "misspelt",
                f"`{name}` means nothing to trekctl; did you mean `{meant[0]}`? {mend}",
            )


def _try_allows(rules: OutsideRules, some: Sequence[Position], dice: Dice) -> None:
    """A bot can send anything, and must not be able to stop a game that it is losing."""
    for state, _, actions in some:
        for seat, listed in actions.items():
            for action in [*_JUNK, *_near_misses(listed, dice)]:
                mend = "Return False for all that is not a sound order, or raise ValueError."
                try:
                    if rules.allows(state, seat, action):
                        mend = "It was allowed, so `apply` must be able to play it."
                        rules.apply(state, actions | {seat: action}, dice)
                except RulesFailed as failure:
                    raise RulesFailed(
                        f"a bot could stop a game by sending {quoted(action)}. {mend} As it is, "
                        f"{failure}"
                    ) from None


def _near_misses(action: str, dice: Dice) -> list[str]:
    at = dice.below(len(action) + 1)
    head, tail = action[:at], action[at:]
    changed = (f"{head}{new}{tail[1:]}" for new in ("", "0", "999", "-1", "x", " ", "²"))
    return [
        head,
        tail,
        action * 2,
        f"{action} {action}",
        f"{action}\n",
        action.swapcase(),
        *(re.sub(r"\d+", number, action, count=1) for number in (r"\g<0>.0", r"0\g<0>")),
        *changed,
    ]


def _try_words(rules: OutsideRules, every: Sequence[Position]) -> None:
    for position in every:
        for event in position.events:
            own_sentences(json_object(event.json), rules.game)


def _try_drawing(rules: OutsideRules, some: Sequence[Position]) -> None:
    for position in some:
        for seat in None, *range(rules.game.seats):
            drawing(rules.game, json_object(rules.view(position.state, seat).json))


def _try_guesses(rules: OutsideRules, some: Sequence[Position], dice: Dice) -> None:
    forward = ForwardRules(rules)
    for state, _, actions in some:
        for seat, action in actions.items():
            view = rules.view(state, seat)
            guess = guarded(forward.guess, json_object(view.json), seat, dice)
            if guarded(forward.view, guess, seat) != view:
                raise RulesFailed("the seat's view of the guess is not the view that it was given")
            if guess.legal.get(seat) != state.legal[seat]:
                raise RulesFailed("the seat's legal actions in the guess are not those that it has")
            defaults = {each: legal[0] for each, legal in guess.legal.items()}
            guarded(forward.apply, guess, defaults | {seat: action}, dice)


def _try_player(game: OutsideGame, options: Options, sample: Sample, name: str) -> None:
    players = [Player(name=f"seat-{seat}") for seat in range(sample.seats)]
    setup = Started(game=game.name, options=options, clock=DEFAULT_CLOCK, players=players)
    referee = Referee(setup, bytes(32))
    choosers = [
        outside_player(name, messages.game_start(referee, at)) for at in range(sample.seats)
    ]
    told = [0] * sample.seats
    while referee.result is None and referee.step < _HOUSE_STEPS:
        actions = {}
        for seat in referee.asked:
            actions[seat] = choosers[seat](messages.turn(referee, seat, told[seat]))
            told[seat] = len(referee.events)
        for answer in play_step(referee, actions, bytes(32))[-1].resolved.answers:
            if answer.fault:
                raise RulesFailed(f"it chose {quoted(actions[answer.seat])}, which is not legal")
    if referee.failure:
        raise referee.failure
