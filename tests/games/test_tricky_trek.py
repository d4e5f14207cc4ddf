from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.games.playing import options_of
from tests.games.test_conformance import playout
from trek.games.chance import Chance
from trek.games.registry import GAMES
from trek.games.tricky_trek.state import State, marked_row

ALL_PREY = Counter(dict.fromkeys(range(1, 6), 7))


def rules_for(seats, **given):
    return GAMES["tricky-trek"].rules(options_of("tricky-trek", **given), seats)


def animals(rules, state, seats):
    views = [rules.view(state, seat).tricky_trek for seat in range(seats)]
    return Counter(filter(None, views[0].row)) + Counter(a for view in views for a in view.stomach)


@pytest.mark.parametrize("seats", range(2, 6))
def test_the_deal(seats):
    rules, lion_orders, rows = rules_for(seats), Counter(), set()
    for seed in range(200):
        state, (event,) = rules.start(Chance(bytes([seed])), dice=None)
        view = rules.view(state, seed % seats).tricky_trek
        assert (view.round, view.stomach, view.pending) == (1, [1, 2, 3, 4], [])
        assert (event.deal.row, event.deal.lions) == (view.row, view.lions)
        assert sorted(view.lions) == list(range(seats))
        assert view.row[:seats] == [0] * seats
        assert view.row[-1] == 5
        assert animals(rules, state, seats) == ALL_PREY
        lion_orders[view.lions[0]] += 1
        rows.add(tuple(view.row))
    assert len(rows) == 200
    assert all(0.6 < lion_orders[spot] * seats / 200 < 1.4 for spot in range(seats))


@settings(max_examples=30)
@given(seats=st.integers(2, 5), seed=st.binary(max_size=8))
def test_animals_are_conserved(seats, seed):
    rules = rules_for(seats)
    for step in playout(rules, seed):
        assert animals(rules, step.state, seats) == ALL_PREY


@settings(max_examples=20)
@given(seats=st.integers(2, 5), seed=st.binary(max_size=8))
def test_no_survivor_outlasts_a_round_when_they_are_removed(seats, seed):
    rules = rules_for(seats, remove_survivors=True)
    for step in list(playout(rules, seed))[:-1]:
        view = rules.view(step.state, None).tricky_trek
        assert view.pending or view.row[0] == 0


@settings(max_examples=15)
@given(seats=st.integers(2, 5), seed=st.binary(max_size=8))
def test_views_and_events_do_not_depend_on_what_others_keep(seats, seed):
    rules = rules_for(seats)
    for _, state, actions in list(playout(rules, seed))[:-1]:
        for seat in None, 0:
            swapped = [own if s == seat else b"\5\5" for s, own in enumerate(state.stomachs)]
            other = state._replace(stomachs=tuple(swapped))
            assert rules.view(other, seat) == rules.view(state, seat)
        if not state.pending and len(actions) == seats:
            fuller = state._replace(stomachs=tuple(own + b"\5" for own in state.stomachs))
            # The next round may differ, if the real stomachs are all down to one animal.
            events = rules.apply(fuller, actions, None)[1]
            assert rules.apply(state, actions, None)[1][: len(events)] == events


def test_a_direction_is_asked_with_the_picks_of_the_lions_yet_to_move():
    rules = rules_for(3)
    row = marked_row([0, 4, 0, 3, 0, *[1] * 12], [4, 2, 0])
    state = State(1, row, (b"\1\2", b"\1", b"\3\4"))
    state, events = rules.apply(state, {0: "butterfly", 2: "rabbit+pig"}, None)
    assert [event.WhichOneof("kind") for event in events] == ["picks", "move"]
    assert rules.legal(state) == {1: ("forward", "backward")}
    pending = rules.view(state, 1).tricky_trek.pending
    assert [(pick.seat, pick.animals) for pick in pending] == [(1, [1]), (2, [3, 4])]


def test_rounds_in_which_nobody_has_a_choice_play_themselves():
    rules = rules_for(2, max_rounds=3)
    state = State(1, marked_row([0, 0, *[5] * 20], [0, 1]), (b"\1\1", b"\1\2"))
    state, events = rules.apply(state, {0: "butterfly+butterfly", 1: "butterfly+mouse"}, None)
    assert sum(event.HasField("picks") for event in events) == 3
    assert rules.view(state, None).tricky_trek.round == 3
