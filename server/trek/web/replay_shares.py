"""Which of a tournament's games are published with a replay, when not all can be."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice

from trek.log.index import Listing, SeatRow

# In the order in which they are served.
_FAULT, _LOSS, _WIN = range(3)
# A kind of game and a bot's name.
_Share = tuple[int, str]
# So many of a share's next games are compared at each turn.
_COMPARED = 32


def shared_out(listings: Iterable[Listing], most: int) -> set[str]:
    """The ids of up to `most` of these games, which come newest first.

    First every bot gets a game. Then, in turns, each gets one in which it faulted, one that it lost
    and one that it won, against opponents that it has not yet been seen with in that way.
    Of those it takes the one with the fewest replays, or the last to play would be in most.
    """
    shares: dict[str, list[_Share]] = {}
    names: dict[str, list[str]] = {}
    queues: dict[_Share, list[tuple[int, str]]] = defaultdict(list)
    meetings = Counter[tuple[_Share, str]]()
    for game, seats in listings:
        shares[game.game_id], names[game.game_id] = [], [seat.name for seat in seats]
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
    had, replays = Counter[_Share](), Counter[str]()

    def cost(entry: tuple[str, int]) -> tuple[int, int]:
        game_id, repeats = entry
        return repeats, sum(replays[name] for name in names[game_id])

    def choose(game_id: str) -> None:
        chosen.add(game_id)
        had.update(shares[game_id])
        replays.update(names[game_id])
        for each in shares[game_id]:
            del waiting[each][game_id]

    for game_id in islice(_covering(waiting, names), most):
        choose(game_id)
    for turn in count(1):
        for share, queue in list(waiting.items()):
            if len(chosen) == most:
                return chosen
            if had[share] >= turn:
                continue
            if not queue:
                del waiting[share]
                continue
            choose(min(islice(queue.items(), _COMPARED), key=cost)[0])
        if not waiting:
            break
    return chosen


def _covering(
    queues: Mapping[_Share, Iterable[str]], names: Mapping[str, list[str]]
) -> Iterator[str]:
    """Games until every bot is in one, first those with the most bots that are in none yet.

    Bots that met the fewest others choose first: a knockout's early losers have only one choice.
    """
    met = defaultdict[str, set[str]](set)
    for table in names.values():
        for name in table:
            met[name].update(table)
    left, in_order = set(met), sorted(queues, key=lambda share: len(met[share[1]]))
    for wanted in range(max(map(len, names.values())), 0, -1):
        for share in in_order:
            if share[1] not in left:
                continue
            fit = (each for each in queues[share] if len(left.intersection(names[each])) >= wanted)
            if game_id := next(fit, None):
                left.difference_update(names[game_id])
                yield game_id


def _shares_of(seat: SeatRow) -> list[_Share]:
    result = (_WIN if seat.rank == 1 else _LOSS, seat.name)
    return [(_FAULT, seat.name), result] if seat.faults else [result]


def _in_turn(queue: list[tuple[int, str]]) -> OrderedDict[str, int]:
    """The latest game with each rival, then the one before with each, and so on."""
    ordered = sorted(queue, key=lambda entry: entry[0])
    return OrderedDict((game_id, repeats) for repeats, game_id in ordered)
