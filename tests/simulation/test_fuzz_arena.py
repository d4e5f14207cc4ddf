"""Whatever is asked of any arena call, by anyone, earns an answer or a plain refusal."""

import io
import tarfile

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.arena.hosting import cup
from tests.simulation.fuzzing import Target, fields_of, mostly
from trek.games.registry import GAMES
from trek.inputs.text import printable
from trek.seats.play_service import MAX_MESSAGE_BYTES
from trek.tournament.formats import FORMATS
from trek.v1 import arena_pb2 as pb
from trek.v1.log_pb2 import TournamentSettings
from trekbot.channel import bearer

METHODS = list(pb.DESCRIPTOR.services_by_name["ArenaService"].methods)
PLAIN = {"OK", "INVALID_ARGUMENT", "UNAUTHENTICATED", "PERMISSION_DENIED", "FAILED_PRECONDITION"}
CALLERS = st.sampled_from(["boss", "eve", "nobody", None])
# Those who are entered never come, so that a tournament that is taken costs nothing.
LIKELY = {
    "name": ["cup", "CUP", "idle", "lazy"],
    "tournament": ["cup", "fair"],
    "bot": ["idle", "ann"],
    "game": sorted(GAMES),
    "format": FORMATS,
    "status": ["running", "finished"],
}


def archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("source/bot.py"))
    return packed.getvalue()[:4] + bytes(4) + packed.getvalue()[8:]  # without the time


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    async def begin():
        await target.visit.call("StartTournament", settings=cup("idle", "lazy"))

    with Target(tmp_path_factory.mktemp("fuzz") / "trek.db").opened() as target:
        target.run(begin())
        yield target


async def outcome(target, method, who, request):
    """The status of a call with these bytes. Of a stream, only the first answer is read."""
    visit, path = target.visit, f"/{method.containing_service.full_name}/{method.name}"
    metadata = bearer(visit.tokens.get(who, who)) if who else ()
    try:
        if method.server_streaming:
            call = visit.channel.unary_stream(path)(request, metadata=metadata)
            await call.read()
            call.cancel()
        else:  # one message will do for a stream too
            await visit.channel.unary_unary(path)(request, metadata=metadata)
    except grpc.RpcError as error:
        return error.code().name, error.details()
    return "OK", ""


def check(target, method, who, request):
    code, details = target.run(outcome(target, method, who, request))
    assert code in PLAIN, details
    assert str(target.db.parent) not in details
    assert printable(details) == details
    return code


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_any_request(target, method):
    game = target.fair_game()
    likely = LIKELY | {
        "game_id": [game],
        "prefix": [game[:3]],
        "chunk": [archive(), archive()[:30]],
    }
    if method.name == "ListGames":
        likely["after"] = [game]
    kind = getattr(pb, method.input_type.name)
    usual = "eve" if method.name == "Submit" else "boss"

    @settings(max_examples=8 * len(method.input_type.fields) + 8)
    @given(mostly(st.just(usual), CALLERS), fields_of(method.input_type, likely))
    def fuzz(who, fields):
        check(target, method, who, kind(**fields).SerializeToString())

    fuzz()


def test_any_change_to_a_sound_tournament(target):
    (method,) = [method for method in METHODS if method.name == "StartTournament"]
    codes = []

    @settings(max_examples=100)
    @given(fields_of(TournamentSettings.DESCRIPTOR, LIKELY), st.randoms())
    def fuzz(fields, random):
        request = pb.StartTournamentRequest(settings=cup("idle", "lazy", name=f"t{len(codes)}"))
        some = random.sample(sorted(fields), min(len(fields), 2))
        request.settings.MergeFrom(TournamentSettings(**{name: fields[name] for name in some}))
        codes.append(check(target, method, "boss", request.SerializeToString()))

    fuzz()
    assert set(codes) == {"OK", "INVALID_ARGUMENT"}


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_bytes_that_are_no_request_are_refused_in_plain_words(target, method):
    assert check(target, method, "eve", b"\xff") == "INVALID_ARGUMENT"


@settings(max_examples=100)
@given(st.sampled_from(METHODS), CALLERS, st.binary(max_size=30))
def test_any_bytes(target, method, who, data):
    check(target, method, who, data)


@pytest.mark.parametrize("call", ["ArenaService/FindGame", "PlayService/Play"])
def test_a_message_past_the_limit_is_refused(target, call):
    async def send():
        start = target.visit.channel.unary_unary(f"/trek.v1.{call}")
        oversized = pb.FindGameRequest(prefix="x" * MAX_MESSAGE_BYTES).SerializeToString()
        return await start(oversized, metadata=bearer(target.visit.tokens["eve"])).code()

    assert target.run(send()) == grpc.StatusCode.RESOURCE_EXHAUSTED
