import copy

import pytest

import trek
import trekbot

GAMES = ["tricky-trek", "echo-tango"]


@pytest.mark.parametrize("game", GAMES)
def test_a_new_game_is_the_first_position_of_a_play_with_its_seed(game):
    seen = []

    def choose(turn):
        seen.append(turn.position())
        return turn.legal[0]

    trek.play([choose] * 3, game=game, seed=5)
    start = trek.new_game(game, seats=3, seed=5)
    assert isinstance(start, trekbot.Position)
    assert {start: "found"}[seen[0]] == {start: "found"}[copy.deepcopy(start)]
    assert start not in (seen[-1], trek.new_game(game, seats=3, seed=6), None)


def test_the_same_board_under_other_options_is_another_position():
    assert trek.new_game(seed=1) != trek.new_game(seed=1, options={"max_rounds": 5})
    assert trek.new_game(seed=1) == trek.new_game(seed=1, options={"max_rounds": 200})


def test_the_same_actions_lead_to_an_equal_position():
    start = trek.new_game(seed=1)
    after = [start.after({0: action, 1: "pig"}) for action in ("mouse", "mouse", "rabbit")]
    assert after[0] == after[1] != after[2]
    assert len({start, *after}) == 3


def test_the_order_of_unseen_cards_does_not_count():
    drawn = []

    def choose(turn):
        drawn.append(len(turn.view.discards))
        assert len({turn.position() for _ in range(5)}) == 1
        return turn.legal[0]

    trek.play([choose] * 4, game="echo-tango", games=3, seed=1)
    assert max(drawn) > 0


def test_a_seed_repeats_the_dice_too():
    def end():
        position = trek.new_game("echo-tango", seed="x")
        while not position.over:
            position = position.after(dict.fromkeys(position.legal, "fight"))
        return position

    assert end() == end()
