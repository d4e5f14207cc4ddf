from functools import partial
from itertools import pairwise

import pytest

from tests.games.playing import options_of, play, rotations, win_share
from tests.games.test_conformance import playout
from trek.errors import InputError
from trek.games.game import HOUSE_BOTS
from trek.games.house import house_player
from trek.games.registry import GAMES
from trek.games.tricky_trek.search import RoundModel, SearchingLion
from trek.games.tricky_trek.state import State, choices, marked_row, view_of
from trek.v1.game_pb2 import View
from trek.v1.play_pb2 import GameStart, Turn

RANDOM, GREEDY = (partial(house_player, name) for name in ("random", "greedy"))
QUICK_SEARCH = partial(SearchingLion, iterations=200)


def maker(name, game):
    quick = (name, game) == ("search", "tricky-trek")
    return partial(SearchingLion, iterations=40) if quick else partial(house_player, name)


def start_of(game, seats=2, **given):
    return GameStart(game=game, players=["bot"] * seats, options=options_of(game, **given))


@pytest.mark.parametrize("name", HOUSE_BOTS)
@pytest.mark.parametrize(("game", "seats"), [(g, n) for g in GAMES for n in GAMES[g].seats])
def test_house_bots_play_legally_and_repeat_themselves(name, game, seats):
    makers = [maker(name, game)] * (seats - 1) + [RANDOM]
    first = play(game, makers, deal=seats)
    assert first.standing.ending
    assert play(game, makers, deal=seats) == first


@pytest.mark.slow
def test_the_search_bot_as_shipped_beats_greedy():
    played = play("tricky-trek", [partial(house_player, "search"), GREEDY], deal=0)
    assert played.standing.ranks == [1, 2]


def test_an_unknown_house_bot():
    with pytest.raises(InputError, match="unknown house bot 'gredy'; did you mean 'greedy'"):
        house_player("gredy", GameStart())


def test_random_follows_its_seed_and_reaches_every_action():
    def choices_of(seed):
        player = house_player("random", GameStart(bot_seed=seed))
        return [player.choose(Turn(legal=["a", "b", "c"])) for _ in range(30)]

    assert choices_of(1) == choices_of(1) != choices_of(2)
    assert set(choices_of(1)) == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("bot", "rival", "seats", "deals", "least"),
    [
        (GREEDY, RANDOM, 2, 100, 0.9),
        (QUICK_SEARCH, GREEDY, 2, 10, 0.9),
        (QUICK_SEARCH, GREEDY, 4, 5, 0.5),
    ],
    ids=["greedy", "search at two seats", "search at four"],
)
def test_strength_in_tricky_trek(bot, rival, seats, deals, least):
    assert win_share(rotations("tricky-trek", bot, rival, seats, range(deals))) >= least


@pytest.mark.parametrize("given", [{}, {"remove_survivors": True}, {"max_rounds": 5}])
@pytest.mark.parametrize("seats", [2, 5])
def test_the_searchs_model_agrees_with_the_rules(seats, given):
    start = start_of("tricky-trek", seats, **given)
    rules, model, compared = GAMES["tricky-trek"].rules(start.options, seats), RoundModel(start), 0
    for seed in range(10):
        steps = list(playout(rules, bytes([seed])))
        for (_, state, actions), (events, after, _) in pairwise(steps):
            if after.pending or sum(event.HasField("picks") for event in events) > (
                not state.pending
            ):
                continue
            shown = dict(state.pending)
            moves = [
                (action, shown.get(seat) or choices(stomach).get(action, stomach))
                for seat, stomach in enumerate(state.stomachs)
                for action in [actions.get(seat, "forward")]
            ]
            assert model.play(state, moves) == after
            compared += 1
    assert compared > 10


def test_the_search_counts_stomachs_and_skips_events_sent_again():
    start = start_of("tricky-trek", 3)
    player, events = SearchingLion(start), []
    for step in list(playout(GAMES["tricky-trek"].rules(start.options, 3), b""))[:-1]:
        events += step.events
        assert player.follow(Turn(events=events, first_event=0)) == step.state


@pytest.mark.parametrize(
    ("row", "stomach", "action"),
    [
        ([0, 0, 1, 1, 1, 1, 1, 1, 1, 5], b"\1\5\5", "deer+deer"),
        ([0, 0, 1, 5, *[1] * 20], b"\1\2\3", "mouse"),
        ([0, 5, 0, *[1] * 20], b"\1", "backward"),
        ([0, 1, 0, 5, *[1] * 20], b"\1", "forward"),
    ],
)
def test_greedy_takes_a_win_or_the_best_meal(row, stomach, action):
    state = State(1, marked_row(row, [row.index(0, 1), 0]), (stomach, b"\1"))
    assert GREEDY(start_of("tricky-trek")).choose(Turn(view=view_of(state, 0))) == action


def attack(name, mine, theirs, planet, turn=20):
    """What a bot chooses on space 38, with its rival about to land."""
    ships = [{"at": 38} | mine, {"at": 37} | theirs]
    view = View(echo_tango={"ships": ships, "planet": {"at": 38} | planet, "turn": turn})
    return house_player(name, start_of("echo-tango")).choose(Turn(view=view))


@pytest.mark.parametrize("name", ["greedy", "search"])
def test_with_level_scores_a_planet_is_attacked_if_it_pays(name):
    ship = {"population": 8}
    assert attack(name, ship, ship, {"population": 1, "seeds": 5}) == "fight"
    assert attack(name, ship, ship, {"population": 4, "seeds": 1}) == "retreat"
    assert (
        attack(name, {"population": 1, "seeds": 10}, ship, {"population": 3, "seeds": 5})
        == "retreat"
    )


def test_on_the_last_turn_the_search_plays_for_the_win_and_greedy_for_points():
    ship, rich, poor = (
        {"population": 8},
        {"population": 2, "seeds": 4},
        {"population": 3, "seeds": 3},
    )
    ahead, behind = {"population": 7}, {"population": 9}
    assert attack("greedy", ship, ahead, rich, turn=1000) == "fight"
    assert attack("search", ship, ahead, rich, turn=1000) == "retreat"
    assert attack("greedy", ship, behind, poor, turn=1000) == "retreat"
    assert attack("search", ship, behind, poor, turn=1000) == "fight"
