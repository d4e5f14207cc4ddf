"""The arena's two gRPC services: its own calls, and the Play stream behind access control."""

import asyncio
import logging
from collections.abc import AsyncIterator
from functools import partial

from trek.arena import entrants, queries, rules_files, submissions
from trek.arena.access import PLAY_COST, AccessControl, Caller
from trek.arena.arena import Arena
from trek.arena.proof_calls import ProofCalls
from trek.arena.uploads import Uploads
from trek.errors import InputError
from trek.inputs import times
from trek.log import rulings, wire
from trek.log.archive import LocalArchive
from trek.log.feed import Feed
from trek.match.chain import naming_log
from trek.seats.play_service import Context, PlayServicer
from trek.seats.stream import StreamBot
from trek.tournament import director
from trek.tournament.selection import LATEST_CUTOFF_MS
from trek.v1 import arena_pb2 as pb
from trek.v1.play_pb2 import PlayRequest

# An archive is unpacked even if it is then refused.
_SUBMIT_COST = 25
# So many games of a page count as one more call.
_GAMES_A_CHARGE = 20
# A watcher that has caught up gathers events for the first, and looks again after the second.
_GATHER_SECONDS, _QUIET_SECONDS = 0.05, 1.0

logger = logging.getLogger("trek")


class EntrantStreams(PlayServicer):
    def __init__(self, arena: Arena, access: AccessControl) -> None:
        super().__init__(self._bot_of)
        self._arena, self._access = arena, access
        # Whose token opened each bot's latest stream.
        self._openers: dict[StreamBot, Caller] = {}

    async def Play(self, request_iterator: AsyncIterator[PlayRequest], context: Context) -> None:
        async with self._access.admit(context, "entrant", PLAY_COST) as caller:
            self._access.recheck(caller)
            self._openers[self._arena.scheduler.remote(caller.name)] = caller
            await super().Play(request_iterator, context)

    def end_revoked(self) -> None:
        """With no goodbye: the bot comes back, and is told that its token is no good."""
        for bot, stream in self._streams.items():
            caller = self._openers[bot]
            unchanged = self._arena.admitted.get(caller.name) == caller.token_hash
            if not unchanged and not self._access.is_valid(caller):
                stream.close()

    def _bot_of(self, token: str) -> StreamBot | None:
        holder = entrants.holder(self._arena.store.on_loop, entrants.token_hash(token))
        return self._arena.scheduler.remote(holder.name) if holder else None


class ArenaCalls(ProofCalls):
    def __init__(self, arena: Arena, access: AccessControl) -> None:
        super().__init__(arena, access)
        self._tournaments = queries.TournamentCache()
        self._uploads = Uploads(arena, access)

    async def GetCaller(
        self, request: pb.GetCallerRequest, context: Context
    ) -> pb.GetCallerResponse:
        async with self._admit(context, "anyone") as caller:
            closed = self._uploads.why_closed(caller, times.now_ms())
            return pb.GetCallerResponse(
                name=caller.name, organiser=caller.organiser, no_submissions=closed
            )

    async def ListRules(
        self, request: pb.ListRulesRequest, context: Context
    ) -> pb.ListRulesResponse:
        async with self._admit(context, "anyone"):
            listed = await self._read(lambda db: rules_files.listed(db, self._arena.games))
            return pb.ListRulesResponse(rules=listed)

    async def GetRules(self, request: pb.GetRulesRequest, context: Context) -> pb.GetRulesResponse:
        async with self._admit(context, "anyone"):
            source = await self._read(lambda db: rules_files.source(db, self._arena.games, request))
            return pb.GetRulesResponse(source=source)

    async def ListGames(
        self, request: pb.ListGamesRequest, context: Context
    ) -> pb.ListGamesResponse:
        async with self._admit(context, "anyone"):
            query = wire.query_of(request)
            return await self._read(
                lambda db: pb.ListGamesResponse(
                    games=map(wire.listed_game, LocalArchive(db).games(query))
                )
            )

    async def FindGame(self, request: pb.FindGameRequest, context: Context) -> pb.FindGameResponse:
        async with self._admit(context, "anyone"):
            found = await self._read(lambda db: LocalArchive(db).find(request.prefix))
            return pb.FindGameResponse(game=wire.listed_game(found))

    async def GetGameLog(
        self, request: pb.GetGameLogRequest, context: Context
    ) -> pb.GetGameLogResponse:
        async with self._admit(context, "anyone"):
            with naming_log(f"game {request.game_id}"):
                links = await self._read(lambda db: LocalArchive(db).links(request.game_id))
            return pb.GetGameLogResponse(links=wire.chain_links(links))

    async def GetGames(self, request: pb.GetGamesRequest, context: Context) -> pb.GetGamesResponse:
        asked = len(request.prefixes)
        async with self._admit(context, "anyone", 1 + asked // _GAMES_A_CHARGE):
            if asked > wire.GAMES_A_CALL:
                raise InputError(f"a call may ask for {wire.GAMES_A_CALL} games")
            return await self._read(lambda db: queries.found_games(db, request))

    async def GetBotLogs(
        self, request: pb.GetBotLogsRequest, context: Context
    ) -> pb.GetBotLogsResponse:
        async with self._admit(context, "holder") as caller:
            outputs = await self._read(
                lambda db: (
                    LocalArchive(db).outputs(request.game_id)
                    if caller.organiser
                    else queries.own_outputs(db, request.game_id, caller.name)
                )
            )
            return pb.GetBotLogsResponse(outputs=[pb.BotOutput(**o._asdict()) for o in outputs])

    async def Watch(self, request: pb.WatchRequest, context: Context) -> None:  # type: ignore[override]
        async with self._admit(context, "anyone") as caller:
            feed = await self._read(lambda db: Feed(db, request))
            first = True
            while not feed.over:
                page = await self._read(feed.next_page)
                self._access.recheck(caller)
                if page.events or first:
                    await context.write(page)
                first = False
                if feed.caught_up and not page.events and not feed.over:
                    await self._arena.journal.next_commit(_QUIET_SECONDS)
                await asyncio.sleep(_GATHER_SECONDS if feed.caught_up else _GATHER_SECONDS / 10)

    async def StartTournament(
        self, request: pb.StartTournamentRequest, context: Context
    ) -> pb.StartTournamentResponse:
        async with self._admit(context, "organiser"):
            self._arena.check_writable()
            if request.cutoff_ms > LATEST_CUTOFF_MS:
                raise InputError("the cutoff is too far off; give it in milliseconds since 1970")
            # A caller that goes away must not leave a tournament on record that nobody plays.
            waiting, cutoff_ms = await asyncio.shield(self._arena.timetable.ask(request))
            return pb.StartTournamentResponse(waiting=waiting, cutoff_ms=cutoff_ms)

    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, context: Context
    ) -> pb.CancelTournamentResponse:
        async with self._admit(context, "organiser") as caller:
            if not await self._arena.timetable.drop_plan(request.name):
                await self._arena.direct(request.name, director.cancel)
            logger.info("%r cancelled tournament %r", caller.name, request.name)
            return pb.CancelTournamentResponse()

    async def WithdrawBot(
        self, request: pb.WithdrawBotRequest, context: Context
    ) -> pb.WithdrawBotResponse:
        async with self._admit(context, "organiser") as caller:
            withdraw = partial(director.withdraw, bot=request.bot, reason=request.reason)
            await self._arena.direct(request.name, withdraw)
            logger.info("%r withdrew %r from %r", caller.name, request.bot, request.name)
            return pb.WithdrawBotResponse()

    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, context: Context
    ) -> pb.ListTournamentsResponse:
        async with self._admit(context, "anyone"):
            response = pb.ListTournamentsResponse()
            for row in await self._read(lambda db: self._tournaments.rows(db, request.log_format)):
                response.tournaments.add(**{k: v for k, v in row._asdict().items() if k != "key"})
            return response

    async def GetTournament(
        self, request: pb.GetTournamentRequest, context: Context
    ) -> pb.GetTournamentResponse:
        async with self._admit(context, "anyone", 10 if request.standings else 1):
            held = self._arena.hosted_tournaments
            shown = await self._read(
                lambda db: self._tournaments.show(db, request.name, request.standings, held)
            )
            masked = (await self._read(rulings.read)).shown
            if hosted := held.get(shown.settings.name):
                shown.missing.extend(map(masked, hosted.missing()))
                shown.paused.extend(map(masked, hosted.paused()))
            return shown

    async def GetTournamentLog(
        self, request: pb.GetTournamentLogRequest, context: Context
    ) -> pb.GetTournamentLogResponse:
        async with self._admit(context, "anyone"):
            links = await self._read(
                lambda db: self._tournaments.links(
                    db, request.name, request.first, request.log_format
                )
            )
            return pb.GetTournamentLogResponse(links=wire.chain_links(links))

    async def Submit(
        self, request_iterator: AsyncIterator[pb.SubmitRequest], context: Context
    ) -> pb.SubmitResponse:
        async with self._admit(context, "holder", _SUBMIT_COST) as caller:
            submission, kept_earlier = await self._uploads.take(caller, context)
            return pb.SubmitResponse(
                submission=pb.Submission(**submission._asdict()), kept_earlier=kept_earlier
            )

    async def ListSubmissions(
        self, request: pb.ListSubmissionsRequest, context: Context
    ) -> pb.ListSubmissionsResponse:
        async with self._admit(context, "holder") as caller:
            whose = None if caller.organiser else caller.name
            page = await self._read(lambda db: submissions.page(db, whose, request.after))
            return pb.ListSubmissionsResponse(
                submissions=[pb.Submission(**row._asdict()) for row in page]
            )
