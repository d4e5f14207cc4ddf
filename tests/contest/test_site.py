"""Signing up and handing in: what is refused, and the limits."""

import io
import json
import re
import zipfile

import pytest

from tests.arena.hosting import bot_folder, enrol, hosted, wait_for
from tests.contest.running import (
    SLOW_CLOCK,
    ContestServer,
    Visitor,
    archive,
    kill_site,
    store_version,
)
from tests.needs import need_sandbox
from trek.arena import sign_up, submissions
from trek.bots.repack import repack
from trek.bots.spec import folder_spec
from trek.errors import InputError
from trek.inputs.rates import RateLimit
from trek.log.opening import open_to_write
from trek.v1.contest_pb2 import SignUpRequest
from trek.web.contest.accounts import SIGN_INS_A_MINUTE

CONTEST = f"""
timezone = "UTC"
game = "echo-tango"
sign_up = "open"
sign_up_closes = 2031-04-30
[serve]
ladder = false
{SLOW_CLOCK}
"""


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    need_sandbox()
    server = ContestServer(tmp_path_factory.mktemp("site"), CONTEST)
    server.tokens = enrol(server.db, "ann")
    with server:
        yield server
    assert "Traceback" not in server.log


def test_the_starter_from_the_front_page_plays_as_it_is(arena):
    visitor = Visitor(arena.url)
    assert f"trekctl login {arena.address}" in visitor.get("/").text
    assert re.search(r"trek_\w{64}", visitor.post("/sign-up", name="newcomer").text)
    assert visitor.post("/me/upload", visitor.get("/starter").data, plays="on").status == 303
    wait_for(lambda: "Being checked" not in visitor.get("/me").text)
    for words in "plays for you.", "Passed", "without a fault":
        assert words in visitor.get("/me").text


def test_the_front_page_names_the_host_in_front_of_a_proxy(arena):
    shown = Visitor(arena.url).get("/", x_forwarded_host="cup.example:443").text
    assert f"trekctl login cup.example:{arena.address.rpartition(':')[2]}" in shown


def test_an_upload_with_only_new_dependencies_is_told_that_they_are_not_kept(arena):
    visitor = Visitor(arena.url)
    visitor.post("/sign-up", name="vendors")
    for helper, is_told in ("old", False), ("old", False), ("new", True):
        with zipfile.ZipFile(sent := io.BytesIO(archive()), "a") as file:
            file.writestr("my bot/vendor/helper.py", helper)
        shown = visitor.get(visitor.post("/me/upload", sent.getvalue()).headers["location"]).text
        assert ("keeps the dependencies that it came with" in shown) == is_told


def test_a_label_moves_only_to_a_version_that_passes(db):
    enrol(db, "ann")
    good = store_version(db, "ann", "first", label="main")
    with open_to_write(db) as database:
        submissions.add(database, "ann", "bad", b"", 0, submissions.Upload(label="main"))
        submissions.judge(database, "ann", "bad", False, "")
        assert submissions.find_good(database, "ann", "main") == good
    better = store_version(db, "ann", "second", label="main")
    with open_to_write(db) as database:
        labelled = [each.version for each in submissions.page(database, "ann", 0) if each.label]
    assert labelled == [better]


def test_a_refused_upload_keeps_its_label_and_whether_it_plays(arena):
    ann = Visitor(arena.url).sign_in(arena.tokens["ann"])
    shown = ann.post("/me/upload", b"no archive", label="just a try").text
    assert 'value="just a try"' in shown and 'name="plays">' in shown
    assert 'name="plays" checked>' in ann.post("/me/choose", version="none").text


def test_an_arena_that_takes_no_uploads_says_to_connect(tmp_path):
    stage = '[[stages]]\nname = "final"\nstarts = 2031-05-01T18:00:00\nrequire_submission = true'
    with ContestServer(tmp_path, CONTEST + stage, "--no-submissions") as server:
        shown = Visitor(server.url).get("/").text
    assert "trekctl connect mybot" in shown and "trekctl submit" not in shown
    assert "'final' requires submitted code, but this arena takes none" in server.log


def test_a_bad_form_is_shown_again_with_its_cause(arena):
    ann, empty = Visitor(arena.url).sign_in(arena.tokens["ann"]), io.BytesIO()
    with zipfile.ZipFile(empty, "w") as file:
        file.writestr("bot.py", "")
    for path, fields, status, problem in [
        ("/sign-up", {"name": "ANN"}, 400, "The name 'ANN' is taken"),
        ("/sign-up", {"name": "greedy"}, 400, "would pass for a house bot"),
        ("/sign-up", {"name": "a\0b"}, 400, "printable characters"),
        ("/sign-in", {"token": "two wörds"}, 401, "one word of ASCII"),
        ("/sign-in", {"token": "x" * 70_000}, 413, "may have 64 KB"),
        ("/me/upload", {"archive": b""}, 400, "this one was empty"),
        ("/me/upload", {"archive": b"print(1)"}, 400, "The archive"),
        ("/me/upload", {"archive": empty.getvalue()}, 400, "The archive: has no bot.toml"),
        ("/me/upload", {"archive": archive(toml="rnu = 1")}, 400, "my bot/bot.toml: unknown key"),
        ("/me/upload", {"archive": archive(), "label": "x" * 65}, 400, "The label"),
        ("/me/choose", {"version": "none"}, 400, "has no version 'none'"),
        ("/me/challenge", {"deals": "-1"}, 400, "Deals must be from 1 to 10"),
    ]:
        answer = ann.post(path, **fields)
        assert '<p id="problem"' in answer.text, (path, answer.status)
        shown = re.search('<p id="problem".*', answer.text)[0]
        assert answer.status == status and problem.lower() in shown.lower(), shown
        assert "data-live" not in answer.text and str(arena.db.parent) not in shown
    too_large = ann.get("/me/upload", b"", content_length=str(33 << 20))
    assert too_large.status == 413 and "may have 32 MB, and this has 33.0 MB" in too_large.text
    assert ann.get("/me/upload").status == 405


def test_sign_ins_are_limited_by_the_visitors_own_address(arena):
    visitor = Visitor(arena.url)
    csrf = visitor.csrf()

    def status(address):
        return visitor.post("/sign-in", csrf=csrf, headers={"x_forwarded_for": address}).status

    # Its window may move on under a slow test, so more tries may pass, but never fewer.
    tries = next(number for number in range(10_000) if status("192.0.2.1") == 429)
    assert tries >= SIGN_INS_A_MINUTE and status("192.0.2.2") == 400


def test_the_arena_learns_a_visitors_address_from_the_site(arena):
    Visitor(arena.url).post("/sign-up", name="far", headers={"x_forwarded_for": "192.0.2.7"})
    assert "'far' signed up from 192.0.2.7" in arena.log


@pytest.mark.slow
def test_every_action_has_a_command(arena, trekctl, tmp_path):
    token = trekctl("sign-up", arena.address, "Tëam/One").stdout.strip()
    staff = "--server", arena.address, "--token", arena.tokens["boss"]
    one = bot_folder(tmp_path / "one", "first", 'build = "echo all built"')
    assert "all built" in trekctl("submit", one, "--label", "baseline").stderr
    sent = trekctl(
        "submit", bot_folder(tmp_path / "two"), "--keep-current", "--for", "tëam/one", *staff
    )
    two = sent.stdout.split()[1]
    trekctl("label", two[:6], "deeper")
    played = json.loads(trekctl("challenge", "--own", "deeper", "--json").stdout)
    assert (played["version"], played["opponent_version"]) == (folder_spec(one).version, two)
    assert [game["status"] for game in played["games"]] == ["finished"] * 2
    trekctl("choose", "deeper")
    listed = json.loads(trekctl("submit", "--list", "--json").stdout)
    facts = [(each["label"], each["sent_by"], each["current"]) for each in listed]
    assert facts == [("baseline", "", False), ("deeper", "boss", False), ("deeper", "", True)]
    [saved] = json.loads(trekctl("source", "Tëam/One", "-o", "out", "--json", *staff).stdout)
    assert saved["folder"] == f"out/team-one-{two}"
    assert folder_spec(tmp_path / saved["folder"]).version == two
    assert "Sign-up is open until 2031-04-30 23:59:59 UTC" in trekctl("contest").stdout
    assert json.loads(trekctl("status", "--json").stdout)["games"] == 2
    assert Visitor(arena.url).sign_in(token).get("/me").text.count("Play this one") == 1
    trekctl("label", "deeper", "baseline")
    listed = json.loads(trekctl("submit", "--list", "--json").stdout)
    assert [each["label"] for each in listed] == ["", "baseline", "baseline"]


def test_the_site_is_started_again_if_its_process_dies(arena):
    visitor = Visitor(arena.url).sign_in(arena.tokens["ann"])
    kill_site(arena)
    assert visitor.get("/me").status == 200


async def test_sign_up_is_closed_by_default_and_after_its_time(db, set_clock, contest_of):
    async with hosted(db, tokens := enrol(db)) as visit:
        assert "sign-up is closed" in (await visit.refusal("SignUp", "", name="a"))[1]
    contest = contest_of('sign_up = "open"\nsign_up_closes = 2031-04-01')
    async with hosted(db, tokens, contest=contest) as visit:
        set_clock("2031-04-01T23:59:59")
        token = (await visit.call("SignUp", "", name=" a ")).token
        caller = await visit.call("GetCaller", token)
        assert (caller.name, caller.organiser) == ("a", False)
        set_clock("2031-04-02T00:00")
        assert (
            "closed at 2031-04-01 23:59:59 UTC" in (await visit.refusal("SignUp", "", name="b"))[1]
        )


async def test_one_address_gets_so_many_sign_ups_and_wrong_codes(db, contest_of, monkeypatch):
    monkeypatch.setattr(sign_up, "SIGN_UPS_AN_HOUR", 2)
    monkeypatch.setattr(sign_up, "WRONG_CODES_AN_HOUR", 2)
    contest = contest_of('sign_up = "code"\ninvitation_code = "open-sesame"')
    async with hosted(db, enrol(db), contest=contest) as visit:
        for name in "ab":
            await visit.call("SignUp", "", name=name, code="OPEN-sesame ")
        # Only the site, which has the secret, is believed about an address.
        forged = [("trekctl-forwarded-for", "secret 192.0.2.1")]
        third = visit.contest.SignUp(SignUpRequest(name="c", code="open-sesame"), metadata=forged)
        assert "sign up 2 times an hour" in await third.details()
        refusals = [await visit.refusal("SignUp", "", name="c", code=code) for code in "xyz"]
        assert [code for code, _ in refusals] == ["INVALID_ARGUMENT"] * 2 + ["RESOURCE_EXHAUSTED"]


def test_an_ipv6_network_is_one_address():
    limit = RateLimit(1, 60)
    addresses = "2001:db8::1", "2001:db8::2", "2001:db8:1::1", "::ffff:192.0.2.1", "192.0.2.1"
    assert list(map(limit.take, addresses)) == [True, False, True, True, False]


def test_an_archive_whose_patterns_never_end_is_given_up(tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr("bot.toml", f'run = "./a"\nexclude = ["{"*a" * 20}*b"]')
        file.writestr("a" * 100, "")
    with pytest.raises(InputError, match="did not finish within 2 s"):
        repack(packed.getvalue(), tmp_path, seconds=2)
