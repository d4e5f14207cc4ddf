"""What holds for every game, whatever the bots do."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests import fake_time
from tests.scripted import CRASH, ILLEGAL, SILENT, Scripted, events_of, field, play, setup
from trek.games.registry import GAMES
from trek.log.audit import verified
from trek.match.chain import head, unchain
from trek.match.record import GameSecrets
from trek.match.replay import Replayer
from trek.match.setup import run_seed
from trek.table.play import play_game, resume_game
from trek.v1.log_pb2 import LogEvent
from trek.v1.play_pb2 import Turn

scripts = st.dictionaries(st.integers(0, 8), st.sampled_from([SILENT, CRASH, ILLEGAL]), max_size=3)


@st.composite
def tables(draw):
    game = draw(st.sampled_from(sorted(GAMES)))
    seed = draw(st.integers(0, 10**6))
    seats = draw(st.sampled_from(GAMES[game].seats))
    bots = [Scripted(f"bot {seat}", draw(scripts), seed) for seat in range(seats)]
    return bots, {"game": game, "seed": seed, "move_ms": 10, "bank_ms": 0}


@settings(max_examples=60)
@given(tables())
def test_a_replay_equals_the_live_game(table):
    bots, how = table
    record = play(bots, **how)
    replayed = verified(record.links)
    assert (replayed.result, replayed.tallies) == (record.result, record.tallies)
    for bot in bots:
        end = bot.heard[-1]
        assert (end.result, end.head) == (record.result, head(record.links))
        assert [event for told in bot.heard[1:] for event in told.events] == events_of(record)


@settings(max_examples=60)
@given(tables())
def test_a_seat_is_told_no_secret(table):
    bots, how = table
    record = play(bots, **how)
    dice_seed = run_seed(f"dice {how['seed']}")
    assert not any(dice_seed in data for data, _ in record.links[:-1])
    turns = {}
    for seat, bot in enumerate(bots):
        assert not any(dice_seed in told.SerializeToString() for told in bot.heard)
        turns |= {(seat, told.step): told for told in bot.heard if isinstance(told, Turn)}
    replay = Replayer(record.links)
    referee = replay.referee
    for step in replay.steps():
        for seat in referee.asked:
            if turn := turns.get((seat, step.step)):
                # The view is the public one and its own stomach; the events stop before this step.
                assert turn.first_event + len(turn.events) == len(referee.events)
                if how["game"] == "tricky-trek":
                    assert bytes(turn.view.tricky_trek.stomach) == referee.state.stomachs[seat]
                    assert not (turn.sealed and turn.view.tricky_trek.pending)
                    del turn.view.tricky_trek.stomach[:]
                assert turn.view == referee.rules.view(referee.state, None)


def test_what_a_seat_is_asked_does_not_depend_on_a_pick_already_made():
    asked = []
    for pick in "butterfly", "rabbit+pig":
        late = Scripted("b")
        fake_time.run(play_game(FIXED, bytes(32), [Scripted("a", {0: pick}), late]))
        asked.append(late.heard[:2])
    assert asked[0] == asked[1]


FIXED = setup()


def test_the_same_seeds_give_the_same_moves_with_fresh_salts():
    first, second = (play(field(3), seed=5) for _ in range(2))
    assert events_of(first) == events_of(second)
    salts = [
        answer.salt
        for record in (first, second)
        for logged in unchain(record.links, LogEvent)
        for answer in logged.resolved.answers
        if answer.salt
    ]
    assert len(set(salts)) == len(salts) > 20


def test_a_game_resumes_from_any_saved_step_and_sealed_picks_bind():
    saved = []

    async def journal(record):
        saved.append(record)

    whole = play(field(2), journal=journal, options={"max_rounds": 4})
    assert [link for record in saved for link in record.links] == whole.links
    for record in saved[:-1]:
        links = whole.links[: record.first + len(record.links)]
        resumed = fake_time.run(
            resume_game(
                links, GameSecrets(record.dice_seed, record.openings), field(2, seed=1), _no_journal
            )
        )
        assert resumed.links[: len(links)] == links
        assert verified(resumed.links).result.faults == [0, 0]
        after = LogEvent.FromString(resumed.links[len(links)][0]).resolved
        if record.openings:
            assert {a.seat: (a.action, a.salt) for a in after.answers} == record.openings


async def _no_journal(record):
    pass
