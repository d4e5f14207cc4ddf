"""A game's result as it comes over a stream, printed like a listed game's."""

from collections.abc import Sequence

from trek.log.index import FINISHED, GameRow, Listing, SeatRow
from trek.v1.game_pb2 import Result
from trekctl.listings import outcome


def result_json(
    game_id: str, game: str, players: Sequence[str], result: Result
) -> dict[str, object]:
    return {
        "game_id": game_id,
        "game": game,
        "status": FINISHED,
        "players": list(players),
        "ranks": list(result.ranks),
        "scores": list(result.scores),
        "faults": list(result.faults),
    }


def result_line(players: Sequence[str], result: Result) -> str:
    scores = result.scores or [None] * len(players)
    seats = zip(players, result.ranks, scores, result.faults, strict=False)
    rows = [
        SeatRow(seat, name, None, rank, score, faults)
        for seat, (name, rank, score, faults) in enumerate(seats)
    ]
    return outcome(Listing(GameRow("", "", FINISHED, None, None, None, "", 0, *[None] * 4), rows))
