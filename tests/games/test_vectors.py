"""Positions and whole games with known results, from tests/vectors."""

import json
from pathlib import Path

import pytest

from trek.games.commitment import digest
from trek.games.registry import GAMES
from trek.games.tricky_trek.state import State, marked_row
from trek.v1.game_pb2 import Options


def vectors(name):
    return json.loads((Path(__file__).parents[1] / "vectors" / f"{name}.json").read_text())


ECHO_TANGO = vectors("echo-tango")


class LoadedDice:
    def __init__(self, rolls="", decks=()):
        self.rolls = [int(roll) for roll in rolls]
        self.decks = list(decks)

    def roll(self):
        return self.rolls.pop(0)

    def shuffled(self, items):
        order = self.decks.pop(0)
        assert sorted(order) == list(range(len(items)))
        return [items[index] for index in order]


@pytest.mark.parametrize("case", vectors("tricky-trek")["cases"], ids=lambda case: case["name"])
def test_tricky_trek(case):
    start = case["start"]
    seats = range(len(start["lions"]))
    rules = GAMES["tricky-trek"].rules(Options(tricky_trek=case["options"]), len(seats))
    row = marked_row(start["row"], start["lions"])
    state = State(start["round"], row, tuple(map(bytes, start["stomachs"])))
    for step in case["steps"]:
        legal = rules.legal(state)
        assert {str(seat): list(actions) for seat, actions in legal.items()} == step["legal"]
        actions = {int(seat): action for seat, action in step["actions"].items()}
        state, _ = rules.apply(state, actions, LoadedDice())
        view, standing = rules.view(state, None).tricky_trek, rules.standing(state)
        assert step["after"] == {
            "row": list(view.row),
            "lions": list(view.lions),
            "stomachs": [list(rules.view(state, seat).tricky_trek.stomach) for seat in seats],
            "round": view.round,
            "ranks": standing.ranks if standing.ending else None,
        }
        assert bool(rules.legal(state)) != bool(standing.ending)


@pytest.mark.parametrize("case", ECHO_TANGO["cases"])
def test_echo_tango(case):
    board = ECHO_TANGO["boards"][case["board"]]
    board = board | {"cards": [{"count": 1} | card for card in board["cards"]]}
    options = Options(echo_tango={"board": board, "max_turns": case["max_turns"]})
    rules = GAMES["echo-tango"].rules(options, case["seats"])
    dice = LoadedDice(case["dice"], case["decks"])
    state, events = rules.start(dice, dice)
    for seat, action in case["choices"]:
        assert rules.legal(state) == {seat: ("retreat", "fight")}
        state, more = rules.apply(state, {seat: action}, dice)
        events += more

    assert not (rules.legal(state) or dice.rolls or dice.decks)
    view, standing = rules.view(state, None).echo_tango, rules.standing(state)
    assert case["result"] == {
        "first": next(event.turn_start.seat for event in events if event.HasField("turn_start")),
        "landed": events[-1].landing.seat if events[-1].HasField("landing") else None,
        "out": list(view.out),
        "scores": standing.scores,
        "ranks": standing.ranks,
        "ships": [
            {field: getattr(ship, field) for field in ("at", "population", "seeds", "livestock")}
            for ship in view.ships
        ],
    }


@pytest.mark.parametrize("case", vectors("commitment")["cases"])
def test_commitment(case):
    salt = bytes.fromhex(case["salt"])
    sealed = digest(case["game_id"], case["step"], case["seat"], case["action"], salt)
    assert sealed.hex() == case["digest"]
