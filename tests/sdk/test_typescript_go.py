"""The TypeScript and Go SDKs, laid out by new-bot, in processes of their own at the real host."""

import asyncio
import datetime
import functools
import ipaddress
import os
from contextlib import asynccontextmanager

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.needs import need
from tests.sdk.awkward_table import assert_read_as_plain_json, play_awkward
from tests.sdk.python_host import TOKEN, Guest, assert_signed_kept, signing
from tests.sdk.telltales import TELLTALES
from trek.bots.build import build
from trek.bots.spec import folder_spec
from trek.bots.starters import TOOLS, copy_starter
from trek.match.chain import head
from trek.seats.play_service import new_server, stop_server
from trek.v1.play_pb2 import HostMessage, Refusal

# The first build fetches and compiles gRPC.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="session", params=TELLTALES)
def telltale(request, tmp_path_factory):
    language = request.param
    need(*TOOLS[language])
    folder = tmp_path_factory.mktemp(language)
    copy_starter(language, folder)
    name, source = TELLTALES[language]
    (folder / name).write_text(source)
    spec = folder_spec(folder)
    build(spec)
    return spec


def on_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 120))

    return run


async def serve(guest, listen, tls=None):
    guest.server = new_server()
    guest.servicer.add_to(guest.server)
    if tls:
        guest.port = guest.server.add_secure_port(listen, grpc.ssl_server_credentials([tls]))
    else:
        guest.port = guest.server.add_insecure_port(listen)
    await guest.server.start()


@asynccontextmanager
async def seated(spec, folder, server="127.0.0.1:{port}", tls=None, games=1, **env):
    guest = Guest()
    guest.folder = folder
    await serve(guest, server if server.startswith("unix:") else "127.0.0.1:0", tls)
    settings = {"TREK_SERVER": server.format(port=guest.port), "TREK_TOKEN": TOKEN}
    env = {**os.environ, **settings, "MAX_GAMES": str(games), **env}
    with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
        guest.process = await asyncio.create_subprocess_exec(
            *spec.argv, env=env, cwd=spec.cwd, stdout=stdout, stderr=stderr
        )
    try:
        yield guest
    finally:
        if guest.process.returncode is None:
            guest.process.kill()
        await guest.process.wait()
        await stop_server(guest.server)
        print((folder / "stderr").read_text())


async def complaint(folder):
    while not (text := (folder / "stderr").read_text()):
        await asyncio.sleep(0.02)
    return text


def count_events(guest, *meddlers):
    """Gives the number of events in each finished game, as the host reckons it."""
    counts = {}

    def meddle(message):
        if message.HasField("end"):
            counts[message.end.game_id] = message.end.first_event + len(message.end.events)
        return any(meddler(message) for meddler in meddlers)

    guest.meddle = meddle
    return counts


def assert_told_once(printed, record, counts):
    """One start, each step once, each event once, and the true end."""
    game_id = record.started.game_id
    start, *turns, end = [line for line in printed if line["game_id"] == game_id]
    assert (start["kind"], end["kind"]) == ("start", "end")
    steps = [turn["step"] for turn in turns]
    assert steps == sorted(set(steps))
    assert len(steps) == end["turns"] == record.tallies[0].decisions
    assert {turn["seats"] for turn in turns} <= {len(record.started.players)}
    assert sum(line["events"] for line in [*turns, end]) == counts[game_id]
    assert end["receipt"] == head(record.links).hex()
    assert end["ranks"] == record.result.ranks
    assert not any(record.result.faults)


@on_loop
async def test_plays_several_of_both_games_at_once_and_keeps_receipts(telltale, tmp_path):
    receipts = tmp_path / "receipts"
    async with seated(telltale, tmp_path, games=8, TREK_RECEIPTS=str(receipts)) as guest:
        signed = {"g1", "g2", "g6"}
        counts = count_events(guest, signing(signed))
        names = ["tricky-trek", "echo-tango"] * 4
        records = await asyncio.gather(
            *(guest.play(f"g{n}", game, others=1 + n // 2) for n, game in enumerate(names))
        )
        assert guest.capacity == 8
        printed = await guest.dismiss()
    for record in records:
        assert_told_once(printed, record, counts)
    assert sorted(receipts.read_text().splitlines()) == [
        f"{record.started.game_id} {head(record.links).hex()}" for record in records
    ]
    assert_signed_kept(receipts, signed)
    assert {m.WhichOneof("kind") for m in guest.heard} == {"hello", "act", "commit", "reveal"}
    assert guest.stderr == "trekbot: goodbye: that was all\n"


@on_loop
async def test_reads_an_outside_game_as_plain_json_and_plays_any_text(telltale, tmp_path):
    async with seated(telltale, tmp_path) as guest:
        record = await play_awkward(guest)
        printed = await guest.dismiss()
    assert_read_as_plain_json(printed, record)
    assert guest.stderr == "trekbot: goodbye: that was all\n"


@on_loop
async def test_goes_on_in_the_same_game_wherever_the_stream_drops(telltale, tmp_path):
    # (what is on its way, from which step, whether it arrives before the stream drops)
    drops = [
        ("turn", 1, False),
        ("turn", 2, True),
        ("commitments", 3, False),
        ("commitments", 4, True),
        ("reveals", 5, False),
        ("end", 0, False),
    ]

    def drop(message):
        kind = message.WhichOneof("kind")
        step = getattr(getattr(message, kind), "step", 0)
        if not (guest._stream and drops and drops[0][0] == kind and step >= drops[0][1]):
            return False
        if drops.pop(0)[2]:
            guest._stream.send(message)
        guest.servicer.end_streams()
        guest.detach(guest._stream)
        return True

    async with seated(telltale, tmp_path) as guest:
        counts = count_events(guest, drop)
        record = await guest.play("g", others=4, max_rounds=12)
        printed = await guest.dismiss()
    assert drops == []
    assert_told_once(printed, record, counts)
    hellos = [message.hello for message in guest.heard if message.HasField("hello")]
    assert [hello.game_ids for hello in hellos] == [[]] + [["g"]] * 6


@on_loop
async def test_a_commitment_lost_with_the_server_is_sent_again_unchanged(telltale, tmp_path):
    lost = asyncio.get_running_loop().create_future()
    # Another test could take a port while nobody listens on it.
    address = f"unix:{telltale.cwd}/again"
    async with seated(telltale, tmp_path, address) as guest:
        counts, receive = count_events(guest), guest.receive

        def lose_first_commit(stream, message):
            if message.HasField("commit") and not lost.done():
                lost.set_result(message)
            else:
                receive(stream, message)

        guest.receive = lose_first_commit
        game = guest.play("g", max_rounds=3)
        commit = await lost
        await stop_server(guest.server)
        await complaint(tmp_path)
        await asyncio.sleep(0.3)  # so that a try or two finds nobody listening
        await serve(guest, address)
        record = await game
        printed = await guest.dismiss()
    assert commit in guest.heard
    assert_told_once(printed, record, counts)
    assert guest.stderr.count("trying again") == 1


def swap_reveal(message):
    if message.HasField("reveals"):
        message.reveals.answers[1].action = "deer"


def swap_own_commitment(message):
    if message.HasField("commitments"):
        message.commitments.commitments[0].digest = bytes(32)


@pytest.mark.parametrize(
    ("lie", "what"),
    [
        (swap_reveal, "seat 1's reveal does not match its commitment"),
        (swap_own_commitment, "this bot's commitment is not listed as it was sent"),
    ],
)
@on_loop
async def test_a_lying_host_is_caught(telltale, tmp_path, lie, what):
    async with seated(telltale, tmp_path) as guest:
        guest.meddle = lie
        game = guest.play("g")
        assert await guest.exit() == 1
        game.cancel()
    assert guest.stderr == f"trekbot: the host broke the protocol in game g, step 0: {what}\n"


@on_loop
async def test_a_failing_bot_ends_with_its_own_error(telltale, tmp_path):
    async with seated(telltale, tmp_path) as guest:
        game = guest.play("fail")
        assert await guest.exit() != 0
        game.cancel()
    assert "out of ideas" in guest.stderr
    assert "bot.ts:" in guest.stderr or "main.go:" in guest.stderr
    assert "trying again" not in guest.stderr


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({"TREK_TOKEN": "barley"}, "did not accept TREK_TOKEN: unknown or revoked token"),
        ({"TREK_TOKEN": ""}, "TREK_TOKEN holds no token"),
        ({"TREK_SERVER": ""}, "TREK_SERVER is not set"),
        ({"TREK_CA": "missing.pem"}, "cannot read TREK_CA"),
        ({"TREK_CA": "bot.toml"}, "holds no PEM certificate"),
    ],
)
@on_loop
async def test_a_wrong_setting_gets_one_line(telltale, tmp_path, env, said):
    async with seated(telltale, tmp_path, **env) as guest:
        assert await guest.exit() == 1
    [line] = guest.stderr.splitlines()
    assert said in line


@on_loop
async def test_uses_a_unix_socket_and_shows_refusals_as_plain_text(telltale, tmp_path):
    async with seated(telltale, tmp_path, f"unix:{telltale.cwd}/s") as guest:
        await guest.ready()
        guest.send(HostMessage(refusal=Refusal(game_id="g", step=4, reason="too\x1blate")))
        await guest.dismiss()
    assert guest.stderr.startswith("trekbot: refused in game g, step 4: too late\n")


def certified(folder, host):
    """Writes ca.pem for this host alone, and gives the server's key and certificate."""
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "arena")])
    alias = x509.DNSName(host) if host.isalpha() else x509.IPAddress(ipaddress.ip_address(host))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([alias]), critical=False)
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(pem)
    (folder / "ca.pem").write_bytes(certificate)
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(pem, *plain), certificate


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@on_loop
async def test_uses_tls_when_given_a_ca_and_no_proxy_for_loopback(telltale, tmp_path, host):
    proxy = await asyncio.start_server(lambda reader, writer: writer.close(), "127.0.0.1", 0)
    url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    env = dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], url)
    env |= dict.fromkeys(["no_proxy", "NO_PROXY", "no_grpc_proxy"], "")
    env["TREK_CA"], tls = str(tmp_path / "ca.pem"), certified(tmp_path, host)
    async with proxy, seated(telltale, tmp_path, host + ":{port}", tls, **env) as guest:
        record = await guest.play("g", max_rounds=2)
        await guest.dismiss()
    assert record.result.faults == [0, 0]
    assert guest.stderr == "trekbot: goodbye: that was all\n"


@pytest.mark.parametrize(("host", "trusted"), [("127.0.0.2", True), ("127.0.0.1", False)])
@on_loop
async def test_a_wrong_certificate_is_not_accepted(telltale, tmp_path, host, trusted):
    tls, ca = certified(tmp_path, host), str(tmp_path / "ca.pem") if trusted else ""
    async with seated(telltale, tmp_path, "https://127.0.0.1:{port}", tls, TREK_CA=ca) as guest:
        assert "certificate" in await complaint(tmp_path)
    assert guest.heard == []
