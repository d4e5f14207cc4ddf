"""What must hold of a database once its tournament is over, however it got there."""

from collections import Counter
from itertools import product

from tests.simulation.world import ONCE, REPLAY, UNRATED, VERIFIES, Violation
from trek.errors import TrekError
from trek.log import tournaments
from trek.log.archive import LocalArchive, Query
from trek.log.audit import audit_game, audit_keys
from trek.log.index import FINISHED
from trek.log.ratings import results_by_game
from trek.tournament.audit import audit_tournament
from trek.tournament.state import Tournament
from trek.v1.log_pb2 import TournamentEvent


def check_fixtures(db, name):
    """Counts from the chain itself, not with the code that runs tournaments."""
    row = tournaments.find(db, name)
    rounds, withdrawn, recorded = [], set(), Counter()
    for data, _ in tournaments.links(db, row.key):
        event = TournamentEvent.FromString(data)
        match event.WhichOneof("kind"):
            case "opened":
                seats, deals = event.opened.settings.seats, event.opened.settings.deals
            case "paired":
                rounds.append([event.paired.tables[:], deals])
            case "extended":
                deals = event.extended.deals
                for round_ in rounds[event.extended.from_round :]:
                    round_[1] = deals
            case "withdrew":
                withdrawn.add(event.withdrew.entry)
            case "recorded":
                at = event.recorded.fixture
                recorded[f"{at.round}.{at.table}.{at.deal}.{at.rotation}"] += 1
    scheduled, due = set(), set()
    for number, (entries, deals) in enumerate(rounds):
        for table, deal, turn in product(range(len(entries) // seats), range(deals), range(seats)):
            scheduled.add(fixture := f"{number}.{table}.{deal}.{turn}")
            if row.status == FINISHED and withdrawn.isdisjoint(entries[table * seats :][:seats]):
                due.add(fixture)
    listed = db.sql.execute("SELECT fixture FROM games WHERE tournament = ?", [name])
    for fixtures, problem in (
        ([key for key, count in recorded.items() if count > 1], "was recorded twice"),
        (due - recorded.keys(), "was never played"),
        (recorded.keys() - scheduled, "was never scheduled"),
        ({key for (key,) in listed} ^ recorded.keys(), "is in only one of the chain and the games"),
    ):
        if fixtures:
            raise Violation(ONCE, f"fixture {min(fixtures)} {problem}")


def check_unrated(db, name, live):
    """Ratings and standings count just the games whose rules did not fail, as the witness saw."""
    listed = list(LocalArchive(db).games(Query()))
    rated = []
    for game, seats in listed:
        if not live[game.game_id].stopped:
            rated += [game] * (live[game.game_id].result is not None)
        elif game.status != "stopped" or any(seat.rank or seat.score for seat in seats):
            raise Violation(UNRATED, f"{game.game_id} stopped, and is not listed so")
    for what, counted, due in (
        ("ratings", sum(map(len, results_by_game(listed).values())), len(rated)),
        ("standings", len(Tournament(db, name).results), sum(g.tournament == name for g in rated)),
    ):
        if counted != due:
            raise Violation(UNRATED, f"the {what} count {counted} games, not {due}")


def check_verifies(db, name, live):
    """As `verify --all`. `live` has each game as it was seen. Returns the tournament."""
    try:
        for key in audit_keys(db):
            record = audit_game(db, key)
            game_id = record.started.game_id
            if record.result is None:
                raise Violation(ONCE, f"{game_id} was never finished")
            if (record.result, record.links) != (live[game_id].result, live[game_id].links):
                raise Violation(REPLAY, f"{game_id} replays to something else")
        left = db.sql.execute("SELECT owner FROM secrets WHERE owner LIKE 'game %'").fetchone()
        if left:
            raise Violation(VERIFIES, f"the secrets of {left[0]} outlived it")
        return audit_tournament(db, tournaments.find(db, name).key)
    except TrekError as error:
        raise Violation(VERIFIES, str(error)) from error
