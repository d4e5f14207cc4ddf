"""Runs or resumes a tournament file on this machine's database."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, aclosing
from pathlib import Path

from trek.bots.build import prepared
from trek.inputs.text import plural, quoted
from trek.log import secrets, tournaments
from trek.log.database import Database, open_to_write
from trek.log.index import RUNNING
from trek.log.recorder import Recorder
from trek.log.tournament_games import thinking_times
from trek.reporting import Notify, Progress
from trek.run.blocking import run_blocking
from trek.run.executor import Executor, Parallelism
from trek.run.plan import Booking, Plan
from trek.table.seat import BrokenBot
from trek.tournament import director
from trek.tournament.field import LocalBot, field_settings, local_field
from trek.tournament.file import TournamentFile
from trek.tournament.lock import tournament_lock
from trek.tournament.resume import resumed_field
from trek.tournament.state import Tournament, template_of
from trek.v1.log_pb2 import TournamentSettings

# How often a run reads its chain for what others have appended, such as a withdrawal.
_LOOK_SECONDS = 0.1


def run_tournament(
    file: TournamentFile, db: Path, parallelism: Parallelism, notify: Notify, progress: Progress
) -> Tournament:
    """Plays whatever is left of it. No database is made unless the first game can be played."""
    field = local_field(file)
    with tournament_lock(db, file.settings.name), ExitStack() as stack:
        return _Run(file, db, stack, notify, progress).run(field, parallelism)


def entered(
    file: TournamentFile, field: Sequence[LocalBot], db: Database | None
) -> tuple[Tournament | None, TournamentSettings, Sequence[LocalBot]]:
    """The tournament if it has begun, the settings to play it by, and the bots by entry."""
    if db is None or not tournaments.lookup(db, file.settings.name):
        return None, field_settings(file, field), field
    tournament = Tournament(db, file.settings.name)
    return tournament, tournament.settings, resumed_field(db, tournament, file, field)


class _Run:
    def __init__(
        self, file: TournamentFile, path: Path, stack: ExitStack, notify: Notify, progress: Progress
    ) -> None:
        self._file, self._path, self._stack = file, path, stack
        self._notify, self._progress = notify, progress
        self._db = stack.enter_context(open_to_write(path)) if path.exists() else None

    def run(self, field: Sequence[LocalBot], parallelism: Parallelism) -> Tournament:
        begun, settings, field = entered(self._file, field, self._db)
        if begun and begun.status != RUNNING and self._file.settings.deals == settings.deals:
            return begun
        # Outside the event loop, where Ctrl-C can break into a build.
        plan = self._built(field, settings)
        executor = Executor(plan, settings.seats, parallelism, self._notify)
        return run_blocking(self._play(begun, settings, executor))

    def _built(self, field: Sequence[LocalBot], settings: TournamentSettings) -> Plan:
        broken = {bot.spec.name: bot.problem for bot in field if bot.problem}
        specs = [bot.spec for bot in field]
        for entry, spec in enumerate(specs):
            try:
                if spec.name not in broken:
                    specs[entry] = prepared(spec, settings.sandbox, self._path, self._notify)
            except BrokenBot as error:
                broken[spec.name] = str(error)
        return Plan(
            specs, template_of(settings), b"", settings.sandbox, settings.fresh_process, broken
        )

    async def _play(
        self, begun: Tournament | None, settings: TournamentSettings, executor: Executor
    ) -> Tournament:
        async with executor:
            gone = begun.withdrawn_names() if begun else set()
            broken = {
                name: why for name, why in (await executor.try_out()).items() if name not in gone
            }
            if broken:
                self._bear_with(broken, settings, gone)
            db = self._db or self._stack.enter_context(open_to_write(self._path))
            with db.transaction():
                tournament = begun or director.open_tournament(db, settings, self._file.seed)
                director.extend(db, tournament, self._file.settings.deals)
                if settings.on_broken == "exclude":
                    for name, why in broken.items():
                        reason = why.partition("\n")[0][: director.MAX_REASON_LENGTH]
                        director.withdraw(db, tournament, name, reason)
            if played := len(tournament.results):
                self._notify(f"Resuming {tournament.name} after {plural(played, 'game')}.")
            executor.use_seed(secrets.tournament_seed(db, tournament.name))
            await _Rounds(db, tournament, self._progress).play(executor)
        return tournament

    def _bear_with(
        self, broken: Mapping[str, str], settings: TournamentSettings, gone: set[str]
    ) -> None:
        """Raises BrokenBot, naming them all, unless the tournament is to go on."""
        names = [entry.player.name for entry in settings.entries]
        story = "\n".join(broken[name] for name in names if name in broken)
        sound = [name not in broken and name not in gone for name in names]
        challengers, others = sound[: settings.challengers], sound[settings.challengers :]
        enough = sum(others) + any(challengers) >= settings.seats
        enough = enough and (any(challengers) or not challengers)
        times = thinking_times(self._db, settings.name) if self._db else {}
        if veterans := [name for name in broken if name in times and times[name].answers]:
            # Its source is the same, so the fault is likely this machine's, and would be for good.
            mend = (
                f"{', '.join(map(quoted, veterans))} played in this tournament before. Mend what "
                "has changed on this machine, or use `trekctl tournament withdraw`."
            )
        elif settings.on_broken == "stop":
            mend = f'Mend that, or set on_broken = "exclude" or "forfeit" in {self._file.path}.'
        elif not any(sound) or (settings.on_broken == "exclude" and not enough):
            mend = "Too few are left to fill a table."
        else:
            fate = "excluded" if settings.on_broken == "exclude" else "to forfeit every game"
            for line in f"{plural(len(broken), 'broken bot')}, {fate}:\n{story}".split("\n"):
                self._notify(line)
            return
        raise BrokenBot(f"{plural(len(broken), 'bot')} cannot start:\n{story}\n{mend}")


class _Rounds:
    """Plays round after round. Only whole games are stored, so it can be killed at any moment."""

    def __init__(self, db: Database, tournament: Tournament, progress: Progress) -> None:
        self._db, self._tournament, self._progress = db, tournament, progress
        self._next_look = 0.0
        self._total = self._withdrawals = 0

    async def play(self, executor: Executor) -> None:
        tournament = self._tournament
        with Recorder(self._db, lambda _: self._look()) as recorder:
            while director.advance(self._db, tournament):
                self._count()
                async with aclosing(executor.play(self._bookings(), self._wanted)) as records:
                    async for record in records:
                        self._look()
                        fixture = record.started.fixture
                        table = tournament.rounds[fixture.round].tables[fixture.table]
                        if self._wanted((fixture, table)):
                            recorder.add(record)
                recorder.flush()
        self._count()

    def _bookings(self) -> Iterator[Booking]:
        for booking in self._tournament.pending():
            yield booking
            self._look()

    def _wanted(self, booking: Booking) -> bool:
        tournament = self._tournament
        return tournament.status == RUNNING and tournament.withdrawn.keys().isdisjoint(booking[1])

    def _look(self) -> None:
        if time.monotonic() < self._next_look:
            return
        self._tournament.refresh(self._db)
        if len(self._tournament.withdrawn) != self._withdrawals:
            self._count()
        self._progress(len(self._tournament.results), self._total)
        self._next_look = time.monotonic() + _LOOK_SECONDS

    def _count(self) -> None:
        """Goes through every table, so it is not done at each look."""
        self._withdrawals = len(self._tournament.withdrawn)
        played, self._total = self._tournament.progress()
        self._progress(played, self._total)
