"""Which of a tournament's games are published with a replay, when not all can be."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from trek.log.index import Listing, SeatRow

# In the order in which they are served.
_FAULT, _LOSS, _WIN = range(3)
# A kind of game and a bot's name.
_Share = tuple[int, str]


def shared_out(listings: Iterable[Listing], most: int) -> set[str]:
    """The ids of up to `most` of these games, which come newest first.

    First every bot gets a game. Then, in turns, each gets one in which it faulted, one that it lost
    and one that it won, against opponents that it has not yet been seen with in that way.
    """
    shares: dict[str, list[_Share]] = {}
    queues: dict[_Share, list[tuple[int, str]]] = defaultdict(list)
    meetings = Counter[tuple[_Share, str]]()
    for game, seats in listings:
        shares[game.game_id] = []
        for seat in seats:
            others = (other for other in seats if other is not seat)
            rival = min(others, key=lambda other: other.rank or 0, default=seat).name
            for share in _shares_of(seat):
                shares[game.game_id].append(share)
                queues[share].append((meetings[share, rival], game.game_id))
                meetings[share, rival] += 1
    if len(shares) <= most:
        return set(shares)
    waiting = {share: _in_turn(queues[share]) for share in sorted(queues)}
    chosen: set[str] = set()
    had, seen = Counter[_Share](), set[str]()
    for turn in count():
        for share, queue in list(waiting.items()):
            if len(chosen) == most:
                return chosen
            if had[share] >= turn if turn else share[1] in seen:
                continue
            game_id = next((each for each in queue if each not in chosen), None)
            if game_id is None:
                del waiting[share]
                continue
            chosen.add(game_id)
            had.update(shares[game_id])
            seen.update(name for _, name in shares[game_id])
        if not waiting:
            break
    return chosen


def _shares_of(seat: SeatRow) -> list[_Share]:
    result = (_WIN if seat.rank == 1 else _LOSS, seat.name)
    return [(_FAULT, seat.name), result] if seat.faults else [result]


def _in_turn(queue: list[tuple[int, str]]) -> Iterator[str]:
    """The latest game with each rival, then the one before with each, and so on."""
    return (game_id for _, game_id in sorted(queue, key=lambda entry: entry[0]))
