"""How games, answers and ratings are printed."""

from collections.abc import Sequence

from trek.inputs.text import plural, quoted
from trek.log.index import FINISHED, Listing
from trek.log.ratings import RatingRow
from trekctl.output import say, say_table


def game_json(listing: Listing) -> dict[str, object]:
    game, seats = listing
    over = game.status == FINISHED
    return {
        "game_id": game.game_id,
        "game": game.game,
        "status": game.status,
        "players": [seat.name for seat in seats],
        "ranks": [seat.rank for seat in seats] if over else [],
        "scores": [seat.score for seat in seats if seat.score is not None],
        "faults": [seat.faults for seat in seats],
        "decisions": game.decisions or 0,
        "versions": [seat.version for seat in seats],
        "forfeits": [seat.forfeit for seat in seats],
        "ending": game.ending,
        "origin": game.origin,
        "tournament": game.tournament,
        "deal_id": game.deal_id,
        "time": game.time,
        "head": game.head,
    }


def outcome(listing: Listing) -> str:
    """`1. alice (40)  2. bob (31, 2 faults)`."""
    if listing.game.status != FINISHED:
        return "running: " + ", ".join(seat.name for seat in listing.seats)
    places = []
    for seat in sorted(listing.seats, key=lambda seat: seat.rank or 0):
        facts = [] if seat.score is None else [str(seat.score)]
        if seat.forfeit:
            facts.append(f"forfeit: {seat.forfeit.replace('_', ' ')}")
        elif seat.faults:
            facts.append(plural(seat.faults, "fault"))
        places.append(f"{seat.rank}. {seat.name}" + (f" ({', '.join(facts)})" if facts else ""))
    return "  ".join(places)


def given(action: str | None, fault: str | None) -> str:
    if not fault:
        return action or ""
    return f"FAULT, {fault.replace('_', ' ')}" + (f" {quoted(action)}" if action else "")


def say_output(text: str) -> None:
    for line in text.splitlines():
        say(f"  | {line.expandtabs(4)}")


def say_ratings(rows: Sequence[RatingRow]) -> None:
    """One table, with any notes under it."""
    say_table(
        [">Rank", "Bot", ">Elo", "95% interval", ">Games", ">Wins", ">Points", ">Score"],
        (
            [
                row.rank,
                _label(row),
                round(row.elo) if row.games else "-",
                "-"
                if row.low is None or row.high is None
                else f"{round(row.low)} to {round(row.high)}",
                row.games,
                row.wins,
                f"{row.points:.1f}",
                f"{row.points / row.games:.1%}" if row.games else "-",
            ]
            for row in rows
        ),
    )
    for text in dict.fromkeys(row.note for row in rows if row.note):
        say(f"{', '.join(_label(row) for row in rows if row.note == text)}: {text}")


def _label(row: RatingRow) -> str:
    return f"{row.name} @{row.version[:8]}" if row.version else row.name
