"""What every built-in game must do, at every table size, beyond `trek.check_game`."""

import copy
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trek
from tests.games.playing import options_of
from trek.errors import InputError
from trek.games.chance import Chance
from trek.games.plain import plain_unwrapped
from trek.games.registry import GAMES
from trek.games.story import event_lines
from trek.games.terminal import columns
from trek.inputs.text import printable
from trek.v1.game_pb2 import ENDING_ALL_OUT, ENDING_GOAL, ENDING_LIMIT, Event, Fault, Options, View

HERE = Path(__file__).parent
# Options that reach the corners which the defaults seldom do.
VARIANTS = {
    "tricky-trek": [{"remove_survivors": True}, {"max_rounds": 4}],
    "echo-tango": [{"board": str(HERE / "deadly.toml")}, {"max_turns": 7}],
}
TABLES = [(name, seats) for name, game in GAMES.items() for seats in game.seats]
every_table = pytest.mark.parametrize(("game", "seats"), TABLES)


class Step(NamedTuple):
    events: list[Event]
    state: Any
    actions: dict[int, str]


def playout(rules, seed):
    """Each position of a random game, with the events that led to it and the actions played."""
    dice, players = Chance(b"dice" + seed), Chance(b"players" + seed)
    state, events = rules.start(Chance(b"deal" + seed), dice)
    for _ in range(100_000):
        legal = rules.legal(state)
        actions = {seat: choices[players.below(len(choices))] for seat, choices in legal.items()}
        yield Step(events, state, actions)
        if not legal:
            return
        state, events = rules.apply(state, actions, dice)
    raise AssertionError("the game does not end")


@cache
def rule_sets(game, seats):
    variants = [{}, *VARIANTS.get(game, [])]
    return [GAMES[game].rules(options_of(game, **given), seats) for given in variants]


@cache
def samples(game, seats):
    return [
        (rules, list(playout(rules, bytes([seed]))))
        for rules in rule_sets(game, seats)
        for seed in range(3)
    ]


@every_table
@settings(max_examples=20)
@given(seed=st.binary(max_size=8), data=st.data())
def test_games_end_and_a_spectator_keeps_up(game, seats, seed, data):
    rules = data.draw(st.sampled_from(rule_sets(game, seats)))
    spectator = rules.spectator()
    for events, state, actions in playout(rules, seed):
        for event in events:
            assert not spectator.standing().ending
            spectator.see(event)
        for seat in None, *actions:
            assert spectator.view(seat) == rules.view(state, seat)
            rules.write_view(state, seat, written := View())
            assert written == rules.view(state, seat)
            assert rules.plain_view(state, seat) == plain_unwrapped(rules.view(state, seat))
        standing = rules.standing(state)
        assert spectator.standing() == standing
        assert bool(standing.ending) != bool(actions)
    assert len(standing.ranks) == seats
    assert len(standing.scores) in (0, seats)
    assert all(rank == 1 + sum(r < rank for r in standing.ranks) for rank in standing.ranks)
    assert all(spectator.view(seat) == rules.view(state, seat) for seat in range(seats))


@pytest.mark.parametrize(
    ("game", "endings"),
    [
        ("tricky-trek", {ENDING_GOAL, ENDING_LIMIT}),
        ("echo-tango", {ENDING_GOAL, ENDING_LIMIT, ENDING_ALL_OUT}),
    ],
)
def test_the_samples_reach_every_ending(game, endings):
    games = [sample for seats in GAMES[game].seats for sample in samples(game, seats)]
    assert {rules.standing(steps[-1].state).ending for rules, steps in games} == endings


@pytest.mark.parametrize("game", GAMES)
def test_the_check_that_any_game_gets_passes(game):
    for options in {}, *VARIANTS[game]:
        check = trek.check_game(game, options=options, games=3)
        assert check.ok and check.games == 3 * len(GAMES[game].seats), check.problems


@every_table
def test_a_seed_repeats_its_game(game, seats):
    rules, steps = samples(game, seats)[0]
    assert list(playout(rules, b"\0")) == steps
    assert list(playout(rules, b"\1")) != steps


@every_table
def test_states_are_immutable(game, seats):
    for rules, steps in samples(game, seats):
        for _, state, actions in steps[:-1]:
            before = copy.deepcopy(state)
            first = rules.apply(state, actions, Chance(b""))
            assert hash(state) == hash(before)
            assert state == before
            assert rules.apply(state, actions, Chance(b"")) == first


@every_table
def test_legal_lists_are_ordered_distinct_and_playable(game, seats):
    for rules, steps in samples(game, seats):
        for _, state, actions in steps[:8]:
            legal = rules.legal(state)
            assert list(legal) == sorted(legal)
            for seat, choices in legal.items():
                assert len(set(choices)) == len(choices) > 1
                for action in choices:
                    after, events = rules.apply(state, actions | {seat: action}, Chance(b""))
                    assert events
                    assert after != state


@every_table
def test_illegal_actions_raise(game, seats):
    for rules, steps in samples(game, seats):
        for _, state, actions in steps[:-1]:
            seat, action = next(iter(actions.items()))
            unasked = min(set(range(seats + 1)) - set(actions))
            words = {"", action.upper(), "pig+mouse", "deer+deer", "backward", "fight"}
            wrong = [actions | {seat: word} for word in words - set(rules.legal(state)[seat])]
            missing = {other: actions[other] for other in actions if other != seat}
            for answers in *wrong, missing, actions | {unasked: action}:
                with pytest.raises(ValueError, match=r"not legal|seats asked"):
                    rules.apply(state, answers, Chance(b""))
        with pytest.raises(ValueError, match="seats asked"):
            rules.apply(steps[-1].state, {}, Chance(b""))


@every_table
def test_a_spectators_state_plays_on_like_the_real_one(game, seats):
    for rules, steps in samples(game, seats):
        spectator = rules.spectator()
        for events, state, actions in steps[:-1]:
            for event in events:
                spectator.see(event)
            guess = spectator.state(Chance(b"guess"))
            assert rules.legal(guess) == rules.legal(state)
            if hasattr(state, "deck"):
                assert sorted(guess.deck) == sorted(state.deck)
                assert rules.apply(guess, actions, Chance(b""))[1]
                guess = guess._replace(deck=state.deck)
            assert guess == state


@every_table
def test_a_spectator_skips_what_is_not_the_games_own(game, seats):
    rules, steps = samples(game, seats)[0]
    other_game = next(name for name in GAMES if name != game)
    foreign = [Event(), Event(fault=Fault(seat=1)), *samples(other_game, 2)[0][1][0].events]
    spectator = rules.spectator()
    for step in steps:
        for event in *step.events, *foreign:
            spectator.see(event)
        assert spectator.view(0) == rules.view(step.state, 0)
    for event in foreign:
        assert spectator.heading(event) is None
        assert spectator.describe(event) == []


@every_table
def test_drawings_fit_a_terminal_whatever_the_names(game, seats):
    names = ["x" * 64, "獅" * 64, "\x1b[2J\n", "a b " * 16, "é", "same"][:seats]
    for rules, steps in samples(game, seats)[::3]:
        spectator, lines = rules.spectator(), []
        for step in steps:
            for event in step.events:
                before = spectator.heading(event)
                spectator.see(event)
                assert spectator.heading(event) == before
                lines += event_lines(spectator, event, names)
            lines += spectator.draw(names, range(seats))
        assert max(map(columns, lines)) <= 76
        assert all(line and line == printable(line).rstrip() for line in lines)


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_rules_refuse_what_a_damaged_log_may_hold(game):
    good = options_of(game.name)
    field = good.WhichOneof("game")
    with pytest.raises(InputError, match=f"not options of {game.name}"):
        game.rules(Options(), 2)
    with pytest.raises(InputError, match="must be from 1 to 10,000, not 0"):
        game.rules(Options(**{field: {}}), 2)
    with pytest.raises(InputError, match="seats 2 to"):
        game.rules(good, game.seats.stop)
    with pytest.raises(InputError, match="needs a newer trekctl"):
        game.rules(good, 2, game.version + 1)
