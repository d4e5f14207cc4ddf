"""Faults that the simulation found, each pinned without a seed, which any change would shift."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests import fake_time
from tests.arena.hosting import SLOW_CLOCK, until
from tests.outside.files import BASE
from tests.scripted import Scripted, events_of, setup
from tests.simulation.outside import OUTSIDE, trusted
from trek.arena import journal, scheduler
from trek.arena.arena import Arena, Policy
from trek.arena.journal import Journal
from trek.arena.ladder import LadderRules
from trek.arena.store import open_store
from trek.errors import InputError
from trek.games.commitment import digest
from trek.games.outside.loader import from_source
from trek.log.database import StorageError
from trek.seats.host_sealed import HostSealedSeat
from trek.seats.stream import StreamBot, filled
from trek.table.play import play_game
from trek.v1 import play_pb2 as pb
from trek.v1.game_pb2 import Player

SEED = SALT = bytes(32)


class Stream(list):
    def __init__(self, bot, *game_ids, outside_games=True):
        bot.attach(self, pb.Hello(protocol=1, game_ids=game_ids, outside_games=outside_games))

    def send(self, outgoing):
        self.append(filled(pb.HostMessage(), outgoing))

    def close(self):
        pass

    def heard(self, kind):
        return [getattr(message, kind) for message in self if message.HasField(kind)]


@asynccontextmanager
async def playing(path, write=None, started=None):
    """An arena in which `ann`, who never answers, has a game under way."""
    with open_store(path) as store:
        if write:
            real = store.write
            store.write = lambda work: write(real, work)
        arena = Arena(store, Policy(LadderRules([], 2, 0, SLOW_CLOCK), 60, 1, submissions=False))
        ann = arena.scheduler.remote("ann")
        stream, started, finished = Stream(ann), started or setup(move_ms=60_000), []
        owner = SimpleNamespace(finished=finished.append)
        arena.scheduler.start(started, SEED, [ann, Scripted("bob")], owner)
        await until(lambda: stream.heard("turn"))
        yield arena, ann, stream, finished
        await arena.close()


def test_a_repeat_from_an_earlier_step_does_not_undo_a_hosted_bots_commitment():
    class AnswerSink(list):
        def choose(self, step, action):
            self.append((step, action))

    seat = HostSealedSeat(
        StreamBot(Player(name="ann")), pb.GameStart(game_id="g"), sink := AnswerSink()
    )
    for step in 0, 1:
        seat.turn(pb.Turn(step=step))
    for step in 1, 0:
        seat.commit(step, digest("g", step, 0, "pig", SALT))
    seat.reveal(1, "pig", SALT)
    assert sink == [(1, "pig")]


def test_a_missed_end_has_the_events_of_missed_turns_too():
    async def play():
        ann = StreamBot(Player(name="ann"))
        record = await play_game(setup(move_ms=10, bank_ms=0), SEED, [ann, Scripted("bob")])
        return record, Stream(ann, record.started.game_id).heard("end")

    record, (end,) = fake_time.run(play())
    assert (end.first_event, end.events[:]) == (0, events_of(record))


def test_a_stopping_arena_does_not_tell_a_bot_to_forget_its_game(tmp_path):
    async def play():
        async with playing(tmp_path / "trek.db") as (arena, ann, stream, _):
            await arena.close()
            return Stream(ann, stream.heard("start")[0].game_id, "other").heard("welcome")

    assert asyncio.run(play())[0].unknown_game_ids == ["other"]


def test_failed_writes_that_took_effect_break_no_game_off(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(journal, "RETRY_SECONDS", 0)
    writes = []

    async def write(real, work):
        writes.append(await real(work))
        if len(writes) % 2:
            raise StorageError("disk I/O error")

    async def play():
        async with playing(tmp_path / "trek.db", write) as (_, ann, stream, finished):
            [seat] = ann.seats.values()
            seat.sink.crashed("it gives up")
            await until(lambda: finished)
            return stream

    stream = asyncio.run(play())
    assert len(stream.heard("start")) == len(stream.heard("end")) == 1
    assert "broke off" not in caplog.text


def test_a_game_that_broke_off_as_its_end_was_stored_still_gives_a_receipt(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "_RETRY_SECONDS", [0])

    async def write(real, work):
        await real(work)
        if await real(lambda db: db.sql.execute("SELECT head FROM games").fetchone()[0]):
            raise MemoryError

    async def play():
        async with playing(tmp_path / "trek.db", write) as (_, ann, stream, finished):
            [seat] = ann.seats.values()
            seat.sink.crashed("it gives up")
            await until(lambda: finished)
            return stream.heard("end"), finished

    (end,), (record,) = asyncio.run(play())
    assert end.head == record.links[-1][1]


def test_an_older_client_that_took_over_hears_no_end_of_an_outside_game(tmp_path):
    async def play():
        game = OUTSIDE["smugglers"]
        started = setup(move_ms=10, bank_ms=0)
        started.game, started.format = game.name, 2
        started.options.CopyFrom(game.options())
        async with playing(tmp_path / "trek.db", started=started) as (_, ann, _, finished):
            await until(lambda: finished)
            return [Stream(ann, started.game_id, outside_games=new) for new in (False, True)]

    with trusted(tmp_path):
        old, new = asyncio.run(play())
    assert (len(old.heard("end")), len(new.heard("end"))) == (0, 1)


def test_a_record_refused_while_the_disk_fails_does_not_stop_the_arena_for_good():
    async def story():
        failures = [sqlite3.OperationalError("disk I/O error"), sqlite3.IntegrityError("twice")]

        async def commit(records):
            try:
                raise failures.pop(0)
            except sqlite3.Error as error:
                raise StorageError(str(error)) from None

        journal = Journal(commit)
        with pytest.raises(StorageError, match="twice"):
            await journal(None)
        assert journal.trouble is None

    fake_time.run(story())


@pytest.mark.parametrize(
    "text",
    ['{"failing":0,"steps":9,"steps":4}', '{"failing":0,"steps":NaN}', '{"steps":4,"failing":0}'],
)
def test_an_outside_games_options_are_taken_in_one_spelling_only(text):
    game = OUTSIDE["smugglers"]
    options = game.options()
    options.outside.json = text
    with pytest.raises(InputError, match="these are not options"):
        game.rules(options, 2)


def test_options_with_numbers_for_keys_are_written_in_that_spelling():
    game = from_source(BASE + '    defaults = {"worth": {}}', "cards.py")
    options = game.read_options({"worth": {2: 1, 10: 5}}, Path())
    assert game.rules(options, 2).game.options == {"worth": {"10": 5, "2": 1}}
