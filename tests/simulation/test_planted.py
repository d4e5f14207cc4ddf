"""Faults planted in the product. The simulation must catch each, and by the right invariant."""

import asyncio
from dataclasses import replace

import pytest

from tests.simulation.run import simulate
from tests.simulation.scenario import LIAR, PIPED, REMOTE, Weather, scenario_of, small_scenario
from tests.simulation.world import (
    ALIVE,
    BINDING,
    FAIR,
    ONCE,
    REPLAY,
    SECRET,
    STORED,
    VERIFIES,
    Violation,
)
from trek.arena import store
from trek.arena.journal import Journal
from trek.arena.tournaments import HostedTournament
from trek.log import secrets, tournaments, writer
from trek.match import messages
from trek.table import play as table
from trek.table.clock import FairClock
from trek.table.seat_state import SeatState
from trek.tournament import director
from trek.tournament.rounds import RoundState
from trek.v1.game_pb2 import Answer
from trek.v1.play_pb2 import Reveals
from trekbot.session import Session

STORM = Weather(crash=0.1, failed_write=0.02, disconnect=0.1, duplicate=0.05, upset=0.1)
PLANTED = []


def stormy(seed):
    scenario = small_scenario("arena", [REMOTE, PIPED, REMOTE, REMOTE], rounds=3)
    *honest, last = scenario.field
    return replace(scenario, seed=seed, weather=STORM, field=[*honest, last._replace(conduct=LIAR)])


def plant(invariant, owner, name):
    """Replaces `owner.name` with the function, which is given the real one first."""

    def register(fault):
        PLANTED.append(pytest.param(invariant, owner, name, fault, id=fault.__name__))

    return register


@plant(STORED, Journal, "__call__")
async def seats_are_told_before_the_write(real, journal, record):
    writing = asyncio.create_task(real(journal, record))
    await asyncio.wait([writing], timeout=0)


@plant(STORED, store, "open_to_write")
def commits_are_not_synced(real, path, synced=False):
    return real(path)


@plant(STORED, Journal, "_insist")
async def a_failed_write_is_taken_for_done(real, journal, records):
    await asyncio.gather(journal._commit(records), return_exceptions=True)


@plant(SECRET, SeatState, "reveal")
def a_reveal_is_passed_on_at_once(real, seat_state, step, action, salt):
    real(seat_state, step, action, salt)
    answer = Answer(seat=seat_state.number, action=action, salt=salt)
    for other in seat_state._settled.__self__.seats:
        if other.waiting:
            other.seat.reveals(
                Reveals(game_id=seat_state._referee.game_id, step=step, answers=[answer])
            )


@plant(SECRET, messages, "game_start")
def the_dice_seed_is_in_a_message(real, referee, seat):
    start = real(referee, seat)
    start.players.append(referee.dice_seed.hex())
    return start


@plant(SECRET, messages, "turn")
def a_neighbours_stomach_is_shown(real, referee, seat, first_event):
    turn = real(referee, seat, first_event)
    turn.view.CopyFrom(referee.rules.view(referee.state, (seat + 1) % len(referee.tallies)))
    return turn


@plant(SECRET, director, "derive")
def the_runs_seed_is_published_as_the_pairing_seed(real, seed, label):
    return seed


@plant(SECRET, SeatState, "choose")
def hosted_seats_reuse_a_salt(real, seat_state, step, action):
    seat_state._entropy = lambda size: b"s" * size
    real(seat_state, step, action)


@plant(FAIR, secrets, "of_game")
def hosted_openings_are_forgotten_on_resume(real, db, game_id):
    return real(db, game_id)._replace(openings={})


@plant(FAIR, FairClock, "now")
def the_hosts_pause_is_charged_to_bots(real, clock):
    return clock._counted + clock._time() - clock._last_beat


@plant(BINDING, SeatState, "commit")
def a_changed_commitment_is_taken_after_a_restart(real, seat_state, step, digest):
    resumed = seat_state.sealed_by_bot and not seat_state._events_told and not seat_state.think_us
    if resumed and step == seat_state.step and seat_state._referee.commitments:
        seat_state.digest = seat_state._referee.commitments[seat_state.number] = digest
    real(seat_state, step, digest)


@plant(BINDING, table.Replayer, "finish")
def a_sealed_step_is_asked_again_on_resume(real, replay):
    referee = real(replay)
    referee.commitments = None
    return referee


@plant(BINDING, Session, "_on_turn")
def the_sdk_forgets_its_choice_when_it_is_asked_again(real, session, turn):
    if game := session._games.get(turn.game_id):
        game.steps = {at: step for at, step in game.steps.items() if step.commitments}
    real(session, turn)


@plant(ONCE, tournaments, "append")
def a_fixture_is_recorded_twice(real, db, name, events):
    real(db, name, [*events, *(event for event in events if event.HasField("recorded"))])


@plant(ONCE, RoundState, "games_left")
def a_round_is_closed_with_fixtures_unplayed(real, round_, withdrawn):
    return 0


@plant(REPLAY, messages, "game_end")
def the_receipt_is_wrong(real, referee, first_event, head):
    return real(referee, first_event, head[::-1])


@plant(VERIFIES, writer, "fault_rows")
def faults_are_left_out_of_the_index(real, record):
    return []


@plant(ALIVE, HostedTournament, "resume")
def a_running_game_is_not_resumed(real, contest, started):
    contest._playing.add(started.game_id)


def sow(monkeypatch, owner, name, fault):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **options: fault(real, *args, **options))


@pytest.mark.parametrize(("invariant", "owner", "name", "fault"), PLANTED)
def test_a_planted_fault_is_caught(monkeypatch, invariant, owner, name, fault):
    sow(monkeypatch, owner, name, fault)
    with pytest.raises(Violation) as caught:
        for seed in range(100):
            simulate(stormy(seed))
    assert caught.value.invariant == invariant, caught.value


def test_the_same_storm_does_no_harm_with_nothing_planted():
    assert all(simulate(stormy(seed)).seen["game"] == 4 for seed in range(5))


def test_a_failure_names_the_command_that_reproduces_it(monkeypatch):
    sow(monkeypatch, director, "derive", lambda real, seed, label: seed)
    with pytest.raises(Violation) as caught:
        simulate(scenario_of(5))
    assert caught.value.__notes__[-1].endswith("python -m tests.simulation 5 --trace")
