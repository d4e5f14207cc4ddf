"""Outside games in an arena."""

import pytest

import trek
from tests.arena.hosting import bot_folder, cup, enrol, games_in, hosted, until
from tests.arena.test_submissions import verdict
from tests.outside.files import SOMETIMES_FAILS, rules_file
from trek.games.registry import find_game
from trek.v1.game_pb2 import Options, OutsideOptions
from trekbot.session import Session


class OldSession(Session):
    def hello(self):
        request = super().hello()
        request.messages[0].hello.outside_games = False
        return request


def old_guest(visit, name):
    guest = visit.guest(name)
    guest.session.__class__ = OldSession
    return guest


def finished(db, **query):
    return games_in(db, status="finished", **query)


async def test_the_ladder_fills_any_table_and_never_seats_an_old_client_there(db, tmp_path):
    path = rules_file(tmp_path, "min_seats = max_seats = 4")
    tokens = enrol(db, "new", "old")
    async with hosted(db, tokens, ladder=[path, "echo-tango"]) as visit:
        old, _ = old_guest(visit, "old"), visit.guest("new")
        await until(lambda: len(old.ends) > 3 and finished(db, game="cards"))
    assert {game.game for game, _ in games_in(db, bot="old")} == {"echo-tango"}
    assert "cannot be seated" in old.warnings[0]
    _, seats = finished(db, game="cards")[0]
    assert {seat.name for seat in seats} == {"new", "random", "random-2", "random-3"}


async def test_a_tournament_waits_for_an_old_client_to_be_updated(db, tmp_path):
    game = find_game(rules_file(tmp_path, SOMETIMES_FAILS, "secret_actions = True"))
    settings = cup("ann", "builtin:random", game="cards", options=game.options(), deals=15)
    async with hosted(db, enrol(db, "ann")) as visit:
        old = old_guest(visit, "ann")
        await until(lambda: old.session.welcome)
        await visit.call("StartTournament", settings=settings)
        await until(lambda: old.warnings)
        assert (await visit.call("GetTournament", name="cup")).missing == ["ann"]
        assert not (await visit.call("ListTournaments")).tournaments
        new = visit.guest("ann", max_games=8)
        shown = await visit.outcome()
        await until(lambda: len(new.ends) == 30)
        stopped = games_in(db, status="stopped")[0].game.game_id
        for who, sees in ("ann", False), ("boss", True):
            logs = await visit.call("GetBotLogs", who, game_id=stopped)
            assert ("no such luck" in str(logs)) == sees
    assert not old.turns and not old.ends
    assert shown.played == 30 and shown.standings[0].games == len(finished(db)) < 30
    assert trek.verify(db).games == 30


async def test_an_arena_runs_no_rules_that_a_request_names_and_gives_out_only_its_own(db, tmp_path):
    private = find_game(rules_file(tmp_path, "name = 'next-year'", name="next.py"))
    path = rules_file(tmp_path, f"open({str(tmp_path / 'it-ran')!r}, 'w').close()")
    unknown = Options(outside=OutsideOptions(json="{}", rules_digest=bytes(32)))
    async with hosted(db, enrol(db, "ann")) as visit:
        for options, words in (None, "unknown game"), (unknown, "serve --game FILE"):
            settings = cup("ann", "builtin:random", game=str(path), options=options)
            assert words in (await visit.refusal("StartTournament", settings=settings))[1]
        _, why = await visit.refusal("GetRules", rules_digest=private.digest)
        assert "no such rules" in why
        settings = cup("ann", "builtin:greedy", game=private.name, options=private.options())
        assert "no house bot" in (await visit.refusal("StartTournament", settings=settings))[1]
    assert not (tmp_path / "it-ran").exists()


@pytest.mark.parametrize("secret", [False, True])
async def test_a_game_that_plays_differently_after_a_restart_stops(db, tmp_path, secret, caplog):
    lucky = """
        def start(self, deal, dice):
            return super().start(deal, dice)[0], [{"luck": random.random()}]
    """
    game = find_game(rules_file(tmp_path, lucky, f"secret_actions = {secret}"))
    settings = cup("ann", "builtin:random", game="cards", options=game.options())
    tokens = enrol(db, "ann")
    async with hosted(db, tokens) as visit:
        ann = visit.guest("ann")
        ann.going.clear()
        await visit.call("StartTournament", settings=settings)
        await until(lambda: ann.turns)
    async with hosted(db, tokens) as visit:
        visit.guest("ann")
        shown = await visit.outcome()
    assert (shown.status, shown.played, shown.standings[0].games) == ("finished", 2, 1)
    assert len(games_in(db, status="stopped")) == 1
    assert "could not play it again after a restart" in caplog.text


@pytest.mark.usefixtures("sandboxed")
async def test_how_the_rules_failed_in_a_check_is_told_to_the_organiser_alone(db, tmp_path, caplog):
    path = rules_file(tmp_path, "def scores(self, state):\n    raise KeyError('no such luck')")
    async with hosted(db, enrol(db, "ann"), ladder=[path]) as visit:
        judged = await verdict(visit, "ann", bot_folder(tmp_path / "bot"))
    assert judged.status == "good" and "fault of its rules" in judged.report
    assert "no such luck" not in judged.report and "no such luck" in caplog.text


@pytest.mark.usefixtures("sandboxed")
async def test_stored_bots_are_checked_on_a_new_game_before_the_ladder_seats_them(
    db, tmp_path, caplog
):
    tokens = enrol(db, "any", "narrow")
    source = bot_folder(tmp_path / "narrow") / "bot.py"
    source.write_text(source.read_text() + "    assert message.get('game') != 'cards'\n")
    async with hosted(db, tokens) as visit:
        assert (await verdict(visit, "narrow", source.parent)).status == "good"
        assert (await verdict(visit, "any", bot_folder(tmp_path / "any"))).status == "good"
    async with hosted(db, tokens, ladder=[rules_file(tmp_path), "echo-tango"]):
        await until(lambda: "'narrow' cannot play cards" in caplog.text)
        await until(lambda: finished(db, bot="any", game="cards") and finished(db, bot="narrow"))
    assert not games_in(db, bot="narrow", game="cards")
    async with hosted(db, tokens) as visit:
        builder = visit.arena.builder
        assert builder.has_passed("any", builder.latest["any"], "cards")
