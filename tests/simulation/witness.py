"""Sees every append and everything that leaves the host, and holds the one against the other.

Secrets are checked in hindsight: when the log opens one, it must be in nothing that left before.
"""

from hashlib import sha256

from tests.simulation.scenario import FLAKY, HOUSE, LIAR, MOVE_MS, STEADY
from tests.simulation.world import ALIVE, BINDING, FAIR, ONCE, REPLAY, SECRET, STORED
from trek.games.registry import find_game
from trek.log.database import StorageError
from trek.match.setup import bot_seed, fixture_key
from trek.v1 import game_pb2
from trek.v1.game_pb2 import FaultKind
from trek.v1.log_pb2 import LogEvent, TournamentEvent

_EXCUSED = {
    STEADY: (),
    FLAKY: (
        game_pb2.FAULT_KIND_TIMEOUT,
        game_pb2.FAULT_KIND_MISSING_REVEAL,
        game_pb2.FAULT_KIND_ABSENT,
        game_pb2.FAULT_KIND_CRASH,
    ),
    LIAR: FaultKind.values(),
}
_PATIENCE_SECONDS = 200


class Game:
    """One game as far as its log has got."""

    def __init__(self, started):
        self.started = started
        self.names = [player.name for player in started.players]
        self.links = []
        self.events = []
        self.resolved = []
        # Those of the step under way, once it is sealed.
        self.commitments = None
        self.result = None
        self.bot_seeds = {}
        # Where the transcript stood when the step under way began.
        self.mark = 0
        self._spectator = None
        self._seen = 0

    def view(self, seat):
        """What a seat may know, worked out from public events alone."""
        if self._spectator is None:
            started = self.started
            rules = find_game(started.game).rules(started.options, len(self.names))
            self._spectator = rules.spectator()
        for event in self.events[self._seen :]:
            self._spectator.see(event)
        self._seen = len(self.events)
        return self._spectator.view(seat)


class Witness:
    def __init__(self, world, field):
        self.games = {}
        self.finished = self.tournament_events = 0
        # By name, game and step: what each honest bot chose last.
        self.choices = {}
        # Every byte that has left the host.
        self.transcript = bytearray()
        self._world, self._fail = world, world.fail
        self._conduct = {bot.name: bot.conduct for bot in field}
        self._prompt = {bot.name for bot in field if bot.conduct == STEADY and bot.seating != HOUSE}
        self._used, self._fixtures = set(), set()
        self._last_append = 0.0
        self._watch_for_hangs()

    # What is appended.

    def logged(self, game_id, data, hash):
        event = LogEvent.FromString(data)
        self._world.note(f"log of {game_id}:", hash, event)
        self._last_append = self._world.now
        kind = event.WhichOneof("kind")
        if kind == "started":
            self.games[game_id] = Game(event.started)
        game = self.games[game_id]
        game.links.append((data, hash))
        getattr(self, f"_on_{kind}")(game, getattr(event, kind))

    def recorded(self, data):
        """An event of the tournament's chain, which anyone may fetch."""
        event = TournamentEvent.FromString(data)
        self.tournament_events += 1
        self.published("the tournament's chain", event)
        if event.HasField("recorded"):
            if (fixture := fixture_key(event.recorded.fixture)) in self._fixtures:
                self._fail(ONCE, f"fixture {fixture} was recorded twice")
            self._fixtures.add(fixture)

    def _on_started(self, game, started):
        game.mark = len(self.transcript)
        self._take_events(game, started.events)

    def _on_sealed(self, game, sealed):
        if game.commitments is not None or sealed.step != len(game.resolved):
            self._fail(BINDING, f"step {sealed.step} of {game.started.game_id} was sealed twice")
        game.commitments = {each.seat: each.digest for each in sealed.commitments}

    def _on_resolved(self, game, resolved):
        game_id, step = game.started.game_id, resolved.step
        for answer in resolved.answers:
            seat, action, salt = answer.seat, answer.action, answer.salt
            name = game.names[seat]
            if name in self._prompt and answer.think_us > MOVE_MS * 1000:
                self._fail(FAIR, f"{name} was charged {answer.think_us} us in {game_id}")
            if not answer.fault and self.choices.get((name, game_id, step), action) != action:
                self._fail(BINDING, f"{name} did not choose {action} at step {step} of {game_id}")
            if game.commitments is None or (answer.fault and not salt):
                continue
            words = f"trek-commit-v1\n{game_id}\n{step}\n{seat}\n{action}\n"
            opens = sha256(words.encode() + salt).digest() == game.commitments.get(seat)
            if opens == (answer.fault == game_pb2.FAULT_KIND_FALSE_REVEAL):
                self._fail(BINDING, f"{name} was not held to its commitment in {game_id}")
            if self._conduct.get(name) != LIAR:
                self._open(salt, f"{name}'s salt for step {step} of {game_id}", game.mark)
        game.resolved.append(resolved)
        game.commitments, game.mark = None, len(self.transcript)
        self._take_events(game, resolved.events)

    def _on_ended(self, game, ended):
        game.result = ended.result
        self.finished += 1
        self.check_unseen(ended.dice_seed, f"the dice seed of {game.started.game_id}")
        for seat, given in game.bot_seeds.items():
            if given != bot_seed(ended.dice_seed, seat):
                self._fail(SECRET, f"{game.names[seat]} was given a bot seed that is not its own")

    def _take_events(self, game, events):
        game.events += events
        for event in events:
            if event.HasField("fault"):
                name, kind = game.names[event.fault.seat], FaultKind.Name(event.fault.kind)
                self._world.seen[kind] += 1
                if event.fault.kind not in _EXCUSED[self._conduct.get(name, STEADY)]:
                    self._fail(FAIR, f"{name} got {kind} in {game.started.game_id}")

    def _open(self, salt, what, since):
        if salt in self._used:
            self._fail(SECRET, f"{what} was used before")
        self._used.add(salt)
        self.check_unseen(salt, what, since)

    def check_unseen(self, secret, what, since=0):
        for form in secret, secret.hex().encode():
            if self.transcript.find(form, since) >= 0:
                self._fail(SECRET, f"{what} had already left the host")

    # What leaves.

    def published(self, whom, message):
        data = message.SerializeToString()
        self.transcript += data
        self._world.note(f"to {whom}:", data, message)

    def host_logged(self, record):
        text = record.getMessage()
        self.transcript += text.encode()
        if record.exc_info and not isinstance(error := record.exc_info[1], StorageError):
            try:
                self._fail(ALIVE, f"it logged {text!r} for {error!r}")
            except AssertionError as violation:
                raise violation from error

    def told(self, name, message, sealed_by_host=False):
        """A bot `sealed_by_host` opens each commitment at once, and hears only of its own."""
        self.published(name, message)
        kind = message.WhichOneof("kind")
        if kind in ("welcome", "refusal", "goodbye"):
            return
        if sealed_by_host and kind in ("commitments", "reveals"):
            return
        body = getattr(message, kind)
        game = self.games.get(body.game_id)
        if game is None:
            self._fail(STORED, f"{name} was told of {body.game_id}, which is not in the log")
        if name not in game.names:
            self._fail(SECRET, f"{name} was sent a {kind} of {body.game_id}, where it has no seat")
        if problem := getattr(self, f"_told_{kind}")(game, game.names.index(name), body):
            self._fail(problem[0], f"in {body.game_id}, {name} was sent {problem[1]}")

    def _told_start(self, game, seat, start):
        game.bot_seeds[seat] = start.bot_seed
        return start.seat != seat and (SECRET, "another seat's start")

    def _told_turn(self, game, seat, turn):
        if turn.step > len(game.resolved):
            return STORED, f"turn {turn.step}, ahead of the log"
        if turn.step < len(game.resolved) or game.commitments is not None:
            return BINDING, f"turn {turn.step}, which is already sealed or played"
        if turn.events[:] != game.events[turn.first_event :]:
            return STORED, f"events in turn {turn.step} that are not the log's"
        if turn.seat != seat or turn.view != game.view(seat):
            return SECRET, f"a view in turn {turn.step} that is not its own"
        return None

    def _told_commitments(self, game, seat, message):
        if message.step != len(game.resolved) or game.commitments is None:
            return STORED, f"commitments for step {message.step}, which the log has not sealed"
        if {each.seat: each.digest for each in message.commitments} != game.commitments:
            return BINDING, f"commitments for step {message.step} that are not the log's"
        return None

    def _told_reveals(self, game, seat, reveals):
        if reveals.step >= len(game.resolved):
            if {answer.seat for answer in reveals.answers} < set(game.commitments or ()):
                return SECRET, f"a pick of step {reveals.step} before all reveals were in"
            return STORED, f"the reveals of step {reveals.step}, ahead of the log"
        same = reveals.answers[:] == game.resolved[reveals.step].answers[:]
        return not same and (STORED, f"reveals of step {reveals.step} that are not the log's")

    def _told_end(self, game, seat, end):
        if game.result is None:
            return STORED, "the end, ahead of the log"
        told = end.head, end.result, end.events[:]
        same = told == (game.links[-1][1], game.result, game.events[end.first_event :])
        return not same and (REPLAY, "a receipt, result or last events that are not the log's")

    def _watch_for_hangs(self):
        if self._world.now > self._last_append + _PATIENCE_SECONDS:
            self._fail(ALIVE, f"nothing was logged for {_PATIENCE_SECONDS} s")
        self._world.after(_PATIENCE_SECONDS / 4, self._watch_for_hangs)
