"""The one way of running a game: asks the seats, feeds the referee, and chains its events."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence

from trek.errors import TrekError
from trek.match.chain import Link, head, link
from trek.match.record import GameRecord, GameSecrets, Opening, Output
from trek.match.referee import Referee
from trek.match.replay import Replayer
from trek.table.seat import Bot, BrokenBot, Unrunnable
from trek.table.seat_state import SeatState
from trek.v1.log_pb2 import LogEvent, Started
from trek.v1.play_pb2 import Commitments, Reveals

# Makes a step's events durable. No seat hears of them until it returns.
SaveStep = Callable[[GameRecord], Awaitable[None]]
Entropy = Callable[[int], bytes]


async def play_game(
    setup: Started,
    dice_seed: bytes,
    bots: Sequence[Bot],
    journal: SaveStep | None = None,
    entropy: Entropy = os.urandom,
) -> GameRecord:
    """Plays a game between `bots`, by seat, and returns its whole log.

    `setup` needs the game id, game, options, clock, deal seed, origin and time; the players are
    taken from the bots. One that is not ready forfeits this game only.
    """
    broken = await _broken(bots, setup)
    seated = Started(players=[bot.player for bot in bots])
    seated.MergeFrom(setup)
    seated.remote_seats[:] = [seat for seat, bot in enumerate(bots) if bot.remote]
    for seat in broken:
        seated.absent.add(seat=seat, kind=bots[seat].absence)
    table = _GameLoop(Referee(seated, dice_seed), [], bots, journal, entropy)
    table.append(LogEvent(started=table.referee.started))
    return await table.play(broken)


async def resume_game(
    links: Sequence[Link],
    secrets: GameSecrets,
    bots: Sequence[Bot],
    journal: SaveStep,
    entropy: Entropy = os.urandom,
) -> GameRecord:
    """Goes on with a game from its log and its secrets. Logged commitments still bind."""
    referee = Replayer(links, secrets).finish()
    broken = await _broken(bots, referee.started)
    table = _GameLoop(referee, list(links), bots, journal, entropy)
    for seat, digest in (referee.commitments or {}).items():
        seat_state = table.seats[seat]
        seat_state.step, seat_state.digest = referee.step, digest
        if seat in secrets.openings:
            seat_state.action, seat_state.salt = secrets.openings[seat]
        else:
            seat_state.sealed_by_bot = True
    return await table.play(broken)


async def _broken(bots: Sequence[Bot], setup: Started) -> dict[int, str]:
    broken = {}
    for seat, bot in enumerate(bots):
        try:
            await bot.ready_for(setup.options)
        except Unrunnable as error:
            raise TrekError(str(error)) from None
        except BrokenBot as error:
            broken[seat] = str(error)
    return broken


class _GameLoop:
    def __init__(
        self,
        referee: Referee,
        links: list[Link],
        bots: Sequence[Bot],
        journal: SaveStep | None,
        entropy: Entropy,
    ) -> None:
        self.referee = referee
        self.seats = [
            SeatState(referee, seat, bot, self._settled, entropy) for seat, bot in enumerate(bots)
        ]
        # A house bot may think on the event loop, so it goes before anyone is on the clock.
        self._asking_order = sorted(self.seats, key=lambda seat_state: seat_state.bot.timed)
        self._links = links
        self._saved = len(links)
        self._journal = journal
        self._loop = asyncio.get_running_loop()
        self._all_settled: asyncio.Future[None] | None = None

    def append(self, event: LogEvent) -> None:
        self._links.append(link(head(self._links), event))

    async def play(self, broken: Mapping[int, str]) -> GameRecord:
        referee = self.referee
        for seat, why in broken.items():
            self.seats[seat].left = self.seats[seat].bot.absence
            self.seats[seat].note(why)
        finished = False
        try:
            await self._save_step()
            for seat_state in self.seats:
                if not seat_state.left:
                    seat_state.sit()
            while referee.result is None:
                await self._step()
            finished = True
        finally:
            for seat_state in self.seats:
                seat_state.leave(head(self._links) if finished else None)
        record = self._record(0)
        # With no circle of references left, the game is freed without the garbage collector.
        self.seats = self._asking_order = []
        return record

    async def _step(self) -> None:
        referee = self.referee
        asked = self._asking_order
        if len(referee.asked) == 1:  # common, and quicker than the general case
            asked = [self.seats[referee.asked[0]]]
        elif len(referee.asked) < len(asked):
            asked = [seat_state for seat_state in asked if seat_state.number in referee.asked]
        if referee.commitments is None:
            for seat_state in asked:
                seat_state.ask()
            await self._until_settled()
            if referee.sealed:
                await self._seal(asked)
        revealing = [each for each in asked if each.sealed_by_bot] if referee.sealed else ()
        if revealing:
            commitments = Commitments(game_id=referee.game_id, step=referee.step)
            for seat, digest in (referee.commitments or {}).items():
                commitment = commitments.commitments.add()
                commitment.seat, commitment.digest = seat, digest
            for seat_state in revealing:
                seat_state.ask_reveal(commitments)
            await self._until_settled()

        replies, left = {}, {}
        for seat_state in asked:
            replies[seat_state.number] = seat_state.action, seat_state.salt, seat_state.think_us
        # An answer given before a crash stands, and the crash counts at the next step.
        for seat_state in self.seats:
            if seat_state.left and (seat_state.step != referee.step or seat_state.action is None):
                left[seat_state.number] = seat_state.left
        logged = referee.resolve(replies, left)
        self.append(logged)
        if self._journal is not None or referee.result is not None:  # spares most steps a call
            await self._save_step()
        if revealing and not referee.secret_actions:
            resolved = logged.resolved
            reveals = Reveals(game_id=referee.game_id, step=resolved.step, answers=resolved.answers)
            for seat_state in revealing:
                if seat_state.seat is not None:
                    seat_state.seat.reveals(reveals)

    async def _seal(self, asked: Sequence[SeatState]) -> None:
        digests = {
            seat_state.number: seat_state.digest
            for seat_state in asked
            if seat_state.digest is not None
        }
        self.append(self.referee.seal(digests))
        if self._journal is not None:
            openings = {p.number: (p.action, p.salt) for p in asked if p.action is not None}
            await self._save(self._journal, openings)

    async def _save_step(self) -> None:
        # The last step and the end are saved together, so a stored game is either over or playable.
        if self.referee.result is not None:
            self.append(self.referee.end())
        if self._journal is not None and self._saved < len(self._links):
            await self._save(self._journal, {})

    async def _save(self, journal: SaveStep, openings: dict[int, Opening]) -> None:
        record = self._record(self._saved)
        record.openings = openings
        await journal(record)
        self._saved = len(self._links)

    def _record(self, first: int) -> GameRecord:
        referee = self.referee
        record = GameRecord(referee.started, first, self._links[first:], referee.result)
        if referee.result is None:
            record.dice_seed = referee.dice_seed
            record.secret_step = referee.secret_steps[-1] if referee.secret_steps else None
        else:
            record.tallies = referee.tallies
            record.outputs = [
                output for seat_state in self.seats for output in seat_state.outputs()
            ]
            if referee.failure:
                step = referee.step - 1
                when = f"at step {step}" if step >= 0 else "at the start"
                why = f"the rules of {referee.started.game} failed {when}: {referee.failure}\n"
                record.outputs.append(Output(len(self.seats), step, why))
        return record

    async def _until_settled(self) -> None:
        for seat_state in self.seats:
            if seat_state.waiting:
                self._all_settled = self._loop.create_future()
                await self._all_settled
                break
        for seat_state in self.seats:
            if seat_state.host_fault:
                raise seat_state.host_fault

    def _settled(self) -> None:
        if (waiter := self._all_settled) is None:
            return
        for seat_state in self.seats:
            if seat_state.waiting:
                return
        self._all_settled = None
        if not waiter.done():
            waiter.set_result(None)
