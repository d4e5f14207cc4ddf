"""Whatever a seated bot sends, its stream is answered or ended, and nobody else is harmed."""

import grpc
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.arena.hosting import cup
from tests.simulation.fuzzing import SECRET_TERMS, Target, fields_of
from trek.games.commitment import digest
from trek.games.outside.limits import MAX_ACTION_BYTES
from trek.v1 import play_pb2 as pb
from trekbot.channel import bearer

SALT = bytes(range(32))
# These stand for what is only known when a message is sent.
OWN, OTHER, NOW = "own", "other", 77
LIKELY = {
    "game_id": [OWN, OWN, OWN, OTHER],
    "game_ids": [OWN, OTHER],
    "step": [NOW],
    "protocol": [1],
    "action": ["mouse", "forward", "pass", "card note", "x" * (MAX_ACTION_BYTES + 1)],
    "digest": [SALT],
    "salt": [SALT],
}


def kind_of(field):
    return st.tuples(st.just(field.name), fields_of(field.message_type, LIKELY))


# With a sound answer now and then, so that the game moves through all its phases.
MESSAGES = st.one_of(*map(kind_of, pb.BotMessage.DESCRIPTOR.fields), st.just((None, None)))
BATCHES = st.lists(MESSAGES, max_size=6) | st.just("sound")
HELLO = pb.BotMessage(hello=pb.Hello(protocol=1, outside_games=True))
PROBE = pb.BotMessage(act=pb.Act(game_id="probe"))


class Eve:
    """Has a seat against a house bot, and sends what she is given."""

    def __init__(self, target):
        self.target = target
        self.call = self._older = None
        self.turn, self.sound = pb.Turn(), pb.BotMessage()
        self.refusals, self.turns = set(), set()

    def connect(self):
        """The last stream is left for the arena to replace. The one before must free its slot."""
        if self._older:
            self._older.cancel()
        visit, self._older = self.target.visit, self.call
        play = visit.channel.stream_stream(
            "/trek.v1.PlayService/Play", response_deserializer=pb.PlayResponse.FromString
        )
        self.call = play(metadata=bearer(visit.tokens["eve"]))

    async def send(self, *messages):
        await self.call.write(pb.PlayRequest(messages=messages).SerializeToString())

    async def is_answered(self):
        """Reads until a probe is refused. False if the stream ends first."""
        await self.send(HELLO, PROBE)
        answered = False
        while not answered:
            if (response := await self.call.read()) is grpc.aio.EOF:
                return False
            for message in response.messages:
                answered |= message.refusal.game_id == "probe"
                self._hear(message)
        return True

    def message(self, kind, fields):
        if kind is None:
            return pb.BotMessage()
        known = {OWN: self.turn.game_id, OTHER: self.target.fair_game(), NOW: self.turn.step}
        filled = {
            name: [known.get(each, each) for each in value]
            if isinstance(value, list)
            else known.get(value, value)
            for name, value in fields.items()
            if name != "max_games"
        }
        return pb.BotMessage(**{kind: fields | filled})

    def _hear(self, message):
        kind = message.WhichOneof("kind")
        body = getattr(message, kind)
        if kind == "refusal":
            assert len(body.reason) + len(body.game_id) < 300
            self.refusals.add(body.kind)
        elif kind == "start":
            assert "eve" in body.players
        elif kind == "reveals":
            assert self.turn.game_id != body.game_id or not self.turn.view.json
        elif kind == "turn":
            self.turn, where = body, {"game_id": body.game_id, "step": body.step}
            self.turns.add((body.game_id, body.step))
            sealed = digest(body.game_id, body.step, body.seat, body.legal[0], SALT)
            self.sound = pb.BotMessage(act=where | {"action": body.legal[0]})
            if body.sealed:
                self.sound = pb.BotMessage(commit=where | {"digest": sealed})
        elif kind == "commitments":
            where = {"game_id": body.game_id, "step": body.step}
            self.sound = pb.BotMessage(reveal=where | {"action": self.turn.legal[0], "salt": SALT})


@pytest.fixture(scope="module", params=[{}, SECRET_TERMS], ids=["built-in", "outside"])
def eve(tmp_path_factory, request):
    async def seat():
        hers = cup("eve", "builtin:random", name="hers", deals=999, **request.param)
        await target.visit.call("StartTournament", settings=hers)
        eve.connect()
        while not eve.turns:
            assert await eve.is_answered()

    with Target(tmp_path_factory.mktemp("fuzz") / "trek.db").opened() as target:
        eve = Eve(target)
        target.run(seat())
        yield eve


def test_any_messages_are_taken_or_refused_within_the_stream(eve):
    async def converse(reconnect, batches):
        if reconnect:
            eve.connect()
        for batch in batches:
            await eve.send(*[eve.sound] if batch == "sound" else [eve.message(*m) for m in batch])
            assert await eve.is_answered()

    @settings(max_examples=70)
    @given(st.booleans(), st.lists(BATCHES, min_size=1, max_size=6))
    def fuzz(reconnect, batches):
        eve.target.run(converse(reconnect, batches))

    fuzz()
    assert len(eve.turns) > 1
    assert len(eve.refusals) >= 3


@st.composite
def damaged(draw):
    data = bytearray(pb.PlayRequest(messages=[HELLO, PROBE, HELLO]).SerializeToString())
    data = data.replace(b"probe", b"wrong")
    for _ in range(draw(st.integers(1, 3))):
        data[draw(st.integers(0, len(data) - 1))] = draw(st.integers(0, 255))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


def is_request(data):
    try:
        pb.PlayRequest.FromString(data)
    except DecodeError:
        return False
    return True


@settings(max_examples=50)
@given(st.booleans(), st.binary(max_size=60) | damaged())
def test_any_bytes_end_at_most_their_own_stream(eve, greeted, data):
    async def converse():
        eve.connect()
        if greeted:
            assert await eve.is_answered()
        await eve.call.write(data)
        if is_request(data):
            assert await eve.is_answered()
        else:
            assert await eve.call.code() == grpc.StatusCode.INVALID_ARGUMENT

    eve.target.run(converse())
