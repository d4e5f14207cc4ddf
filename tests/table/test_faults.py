"""Faults, forfeits and how they rank, played at a real table under a fake clock."""

import asyncio

import pytest

from tests import fake_time
from tests.scripted import CRASH, ILLEGAL, SILENT, Scripted, events_of, faults_of, play, setup
from trek.log.audit import verified
from trek.match.chain import unchain
from trek.table.play import play_game
from trek.table.seat_state import MAX_OUTPUT
from trek.v1.game_pb2 import ENDING_FORFEITS, ENDING_GOAL
from trek.v1.log_pb2 import LogEvent
from trek.v1.play_pb2 import GameEnd, Turn


def checked(bots, **settings):
    record = play(bots, **settings)
    assert verified(record.links).result == record.result
    return record


@pytest.mark.parametrize(("order", "kind"), [(SILENT, "timeout"), (ILLEGAL, "illegal_action")])
def test_a_fault_plays_the_default_move_and_the_game_goes_on(order, kind):
    record = checked([Scripted("a", {0: order}), Scripted("b")])
    assert faults_of(record) == [(0, kind)]
    move = next(e.move for e in events_of(record) if e.HasField("move") and e.move.seat == 0)
    assert move.spent == [1]
    assert (record.result.faults, record.result.ending) == ([1, 0], ENDING_GOAL)


@pytest.mark.parametrize(
    ("script", "kinds"),
    [
        ({0: SILENT, 1: SILENT, 2: SILENT}, ["timeout"] * 3),
        ({0: ILLEGAL, 1: ILLEGAL, 2: ILLEGAL}, ["illegal_action"] * 3),
        ({0: ILLEGAL, 2: SILENT, 3: ILLEGAL}, ["illegal_action", "timeout", "illegal_action"]),
        ({1: CRASH}, ["crash"]),
    ],
)
def test_a_forfeit_ends_a_two_seat_game(script, kinds):
    record = checked([Scripted("a", script), Scripted("b")])
    assert faults_of(record) == [(0, kind) for kind in kinds]
    assert (record.result.ranks, record.result.ending) == ([2, 1], ENDING_FORFEITS)


def test_a_bot_that_cannot_start_forfeits_before_the_first_step():
    a, b = Scripted("a", broken=True), Scripted("b")
    record = checked([a, b])
    assert faults_of(record) == [(0, "crash")]
    assert record.result.ranks == [2, 1]
    assert len(record.links) == 2
    assert isinstance(b.heard[-1], GameEnd) and not a.heard
    assert "a would not start" in record.outputs[0].text


def test_later_forfeits_rank_higher_and_those_of_one_step_equal():
    scripts = [{0: CRASH}, {1: CRASH}, {0: CRASH}, {}, {}]
    record = checked([Scripted(str(seat), script) for seat, script in enumerate(scripts)])
    assert record.result.ranks[:3] == [4, 3, 4]
    assert sorted(record.result.ranks[3:]) == [1, 2]


def test_all_failing_together_is_a_draw():
    assert checked([Scripted(name, {0: CRASH}) for name in "abc"]).result.ranks == [1, 1, 1]


def test_a_forfeited_piece_plays_on_and_may_end_the_game_but_ranks_last():
    ended_by_the_forfeiter = 0
    for seed in range(40):
        bots = [Scripted("a", broken=True), Scripted("b", seed=seed), Scripted("c", seed=seed)]
        record = checked(bots, game="echo-tango", seed=seed)
        assert record.result.ranks[0] == 3
        last = events_of(record)[-1]
        ended_by_the_forfeiter += last.HasField("landing") and last.landing.seat == 0
    assert ended_by_the_forfeiter


def test_with_one_seat_left_to_ask_the_step_is_open():
    a = Scripted("a")
    checked([a, Scripted("b"), Scripted("c", {0: CRASH})], seed=3)
    assert {turn.sealed for turn in a.heard if isinstance(turn, Turn)} == {True, False}


def test_an_answer_given_before_a_crash_stands():
    async def game():
        a, b = Scripted("a"), Scripted("b", {0: 0.5})
        asyncio.get_running_loop().call_later(0.2, lambda: a.sink.crashed("exit status 0"))
        return await play_game(setup(), bytes(32), [a, b])

    record = fake_time.run(game())
    assert [(step, tally.decisions) for tally in record.tallies for step, _ in tally.faults] == [
        (1, 1)
    ]


def test_the_bank_pays_for_overruns_until_it_is_empty():
    a = Scripted("a", {0: 1.5, 1: 2.4, 2: 1.2})
    record = checked([a, Scripted("b")])
    banks = [turn.bank_ms for turn in a.heard if isinstance(turn, Turn)][:4]
    assert banks == pytest.approx([2000, 1500, 100, 0], abs=2)
    assert faults_of(record) == [(0, "timeout")]


def test_one_late_answer_is_one_fault_and_never_counts_for_a_later_step():
    record = checked([Scripted("a", {0: 1.0}), Scripted("b")], move_ms=50, bank_ms=0)
    assert faults_of(record) == [(0, "timeout")]
    second = [e.resolved for e in unchain(record.links, LogEvent) if e.HasField("resolved")][1]
    assert second.answers[0].think_us < 50_000


def test_a_remote_bot_is_not_charged_for_latency():
    for remote, faults in (True, []), (False, [(0, "timeout")]):
        a = Scripted("a", {0: 0.25})
        a.remote = remote
        assert faults_of(checked([a, Scripted("b")], move_ms=100, bank_ms=0)) == faults


def test_a_paused_host_blames_no_bot():
    async def game():
        loop = asyncio.get_running_loop()
        loop.call_later(0.02, loop.stall, 600)
        bots = [Scripted("a", {0: 0.05}), Scripted("b", {0: 0.05})]
        return await play_game(setup(move_ms=100, bank_ms=0), bytes(32), bots)

    record = fake_time.run(game())
    assert faults_of(record) == []
    assert record.tallies[0].longest_us < 50_000


def test_a_slow_disk_blames_no_bot():
    record = checked(
        [Scripted("a"), Scripted("b")], journal=lambda _: asyncio.sleep(60), move_ms=20
    )
    assert faults_of(record) == []


@pytest.mark.parametrize("action", ["", "x" * 10_000, "\ud800\n\x1b[2J"])
def test_any_text_is_just_an_illegal_action(action):
    assert faults_of(checked([Scripted("a", {0: action}), Scripted("b")])) == [
        (0, "illegal_action")
    ]


def test_debug_output_is_capped_and_says_so():
    async def game():
        a = Scripted("a", {0: 0.5})
        for _ in range(100):
            asyncio.get_running_loop().call_later(0.1, lambda: a.sink.output("x" * 9999))
        return await play_game(setup(), bytes(32), [a, Scripted("b")])

    (output,) = fake_time.run(game()).outputs
    assert (output.seat, output.step, output.text.count("x")) == (0, 0, MAX_OUTPUT)
    assert "is not kept" in output.text
