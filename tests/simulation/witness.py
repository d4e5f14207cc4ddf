"""Sees every append and everything that leaves the host, and holds the one against the other.

Seeds and salts are checked in hindsight: when the log opens one, it must be in nothing that left
before. An outside game's cards and notes are looked for in each message as it leaves.
"""

from hashlib import sha256

from tests.simulation.outside import OUTSIDE, SECRET_WORD, OutsideGame, derive, sealed
from tests.simulation.scenario import FLAKY, HOUSE, LIAR, MOVE_MS, REMOTE, STEADY
from tests.simulation.world import (
    ALIVE,
    BINDING,
    DEALT,
    FAIR,
    ONCE,
    REPLAY,
    SECRET,
    STORED,
    TOO_OLD,
    UNRATED,
)
from trek.games.registry import find_game
from trek.log.database import StorageError
from trek.match.setup import fixture_key
from trek.v1 import game_pb2
from trek.v1.game_pb2 import Answer, FaultKind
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
        self.run_seed = self.dice_seed = None
        # The witness's own copy, if it is an outside game.
        self.outside = None
        # Where the transcript stood when the game began, and when the step under way did.
        self.first_mark = self.mark = 0
        # With secret actions, each step's commitments and mark, until the end opens them.
        self.unopened = []
        self._spectator = None
        self._seen = 0

    @property
    def secret_actions(self):
        return bool(self.outside and self.outside.secret_actions)

    @property
    def stopped(self):
        return bool(self.outside and self.outside.stopped)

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
        # The bots that have never yet said `outside_games` to the host.
        self.too_old = {bot.name for bot in field if bot.old}
        self._world, self._fail = world, world.fail
        self._remote = {bot.name for bot in field if bot.seating == REMOTE}
        # For each card or note that is still secret, the one bot that may be told it, if any.
        self._owners = {}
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
        # A hash of anything more would let a guess at that be tested.
        if hash != sha256((game.links[-1][1] if game.links else bytes(32)) + data).digest():
            self._fail(SECRET, f"a hash of {game_id} covers something else than its log")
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
            if self.games[event.recorded.game_id].stopped == bool(event.recorded.ranks):
                self._fail(UNRATED, f"fixture {fixture} has ranks {event.recorded.ranks}")

    def _on_started(self, game, started):
        game.first_mark = game.mark = len(self.transcript)
        game.run_seed, game.dice_seed = self._seeds_of(started)
        if started.game in OUTSIDE:
            game.outside = OutsideGame(started, game.dice_seed, self._owners, self._world)
            absent = {game.names[fault.seat] for fault in started.absent}
            for name in self.too_old.intersection(game.names):
                # It forfeits a tournament's game. The ladder must not even choose it.
                if name not in absent or (name in self._remote and not started.tournament):
                    self._fail(TOO_OLD, f"{name} has a seat in {started.game_id}")
                self._world.seen["old client left out"] += 1
        self._take_events(game, started.events)

    def _seeds_of(self, started):
        for seed in reversed(self._world.run_seeds):
            dice = derive(seed, f"dice {fixture_key(started.fixture)}")
            words = f"trek-dice-v1\n{started.game_id}\n"
            if sha256(words.encode() + dice).digest() == started.dice_commitment:
                return seed, dice
        return self._fail(SECRET, f"the dice of {started.game_id} come from no secret seed")

    def _on_sealed(self, game, sealed):
        if game.commitments is not None or sealed.step != len(game.resolved):
            self._fail(BINDING, f"step {sealed.step} of {game.started.game_id} was sealed twice")
        game.commitments = {each.seat: each.digest for each in sealed.commitments}

    def _on_resolved(self, game, resolved):
        game_id, step = game.started.game_id, resolved.step
        if game.outside:
            game.outside.resolve(resolved)
        for answer in resolved.answers:
            name = game.names[answer.seat]
            action = game.outside.actions[step][answer.seat] if game.outside else answer.action
            if name in self._prompt and answer.think_us > MOVE_MS * 1000:
                self._fail(FAIR, f"{name} was charged {answer.think_us} us in {game_id}")
            if not answer.fault and self.choices.get((name, game_id, step), action) != action:
                self._fail(BINDING, f"{name} did not choose {action} at step {step} of {game_id}")
            if game.outside and " " in action and not answer.fault:
                self._world.seen["open-ended order"] += 1
        if game.secret_actions:
            game.unopened.append((game.commitments, game.mark))
        else:
            self._check_openings(game, step, resolved.answers, game.commitments, game.mark)
        game.resolved.append(resolved)
        game.commitments, game.mark = None, len(self.transcript)
        self._take_events(game, resolved.events)

    def _check_openings(self, game, step, answers, commitments, mark):
        game_id = game.started.game_id
        for answer in answers:
            seat, salt, name = answer.seat, answer.salt, game.names[answer.seat]
            if commitments is None or (answer.fault and not salt):
                continue
            opens = sealed(game_id, step, seat, answer.action, salt) == commitments.get(seat)
            if opens == (answer.fault == game_pb2.FAULT_KIND_FALSE_REVEAL):
                self._fail(BINDING, f"{name} was not held to its commitment in {game_id}")
            if self._conduct.get(name) != LIAR:
                self._open(salt, f"{name}'s salt for step {step} of {game_id}", mark)

    def _on_ended(self, game, ended):
        game_id = game.started.game_id
        game.result = ended.result
        self.finished += 1
        if ended.dice_seed != game.dice_seed:
            self._fail(DEALT, f"{game_id} ends with another dice seed than it began with")
        self.check_unseen(ended.dice_seed, f"the dice seed of {game_id}")
        if not game.started.tournament:
            self.check_unseen(game.run_seed, f"the ladder's seed for {game_id}")
        if not game.outside:
            return
        self._world.seen[game.started.game] += 1
        game.outside.end(ended)
        for salt in game.outside.salts:
            self.check_unseen(salt, f"the salt of a digest in {game_id}", game.first_mark)
        for step, secret in enumerate(ended.secret_steps):
            answers = [
                Answer(seat=each.seat, action=each.action, salt=each.salt, fault=logged.fault)
                for each, logged in zip(secret.answers, game.resolved[step].answers, strict=True)
            ]
            self._check_openings(game, step, answers, *game.unopened[step])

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
        if salt not in self._world.drawn:
            self._fail(SECRET, f"{what} was not drawn at random")
        self._used.add(salt)
        self.check_unseen(salt, what, since)

    def check_unseen(self, secret, what, since=0):
        for form in secret, secret.hex().encode():
            if self.transcript.find(form, since) >= 0:
                self._fail(SECRET, f"{what} had already left the host")

    # What leaves.

    def left(self, whom, data):
        self.transcript += data
        for word in SECRET_WORD.findall(data) if self._owners else ():
            if self._owners.get(word, whom) != whom:
                whose = self._owners[word] or "the stock"
                self._fail(SECRET, f"{whom} was given {word.decode()} of {whose}")

    def published(self, whom, message):
        data = message.SerializeToString()
        self._world.note(f"to {whom}:", data, message)
        self.left(whom, data)

    def host_logged(self, record):
        text = record.getMessage()
        self.left("the host's own log", text.encode())
        if record.exc_info and not isinstance(error := record.exc_info[1], StorageError):
            try:
                self._fail(ALIVE, f"it logged {text!r} for {error!r}")
            except AssertionError as violation:
                raise violation from error

    def told(self, name, message, sealed_by_host=False, old=False):
        """A bot `sealed_by_host` opens each commitment at once, and hears only of its own."""
        self.published(name, message)
        kind = message.WhichOneof("kind")
        if kind in ("welcome", "refusal", "goodbye"):
            return
        if sealed_by_host and kind in ("commitments", "reveals"):
            if len(message.commitments.commitments) + len(message.reveals.answers) > 1:
                self._fail(SECRET, f"{name} was sent other seats' {kind} before they were sealed")
            return
        body = getattr(message, kind)
        game = self.games.get(body.game_id)
        if game is None:
            self._fail(STORED, f"{name} was told of {body.game_id}, which is not in the log")
        if name not in game.names:
            self._fail(SECRET, f"{name} was sent a {kind} of {body.game_id}, where it has no seat")
        if old and game.outside:
            self._fail(TOO_OLD, f"{name} was sent a {kind} of {body.game_id}")
        if problem := getattr(self, f"_told_{kind}")(game, game.names.index(name), body):
            self._fail(problem[0], f"in {body.game_id}, {name} was sent {problem[1]}")

    def _told_start(self, game, seat, start):
        if start.bot_seed != int.from_bytes(derive(game.dice_seed, f"bot {seat}")[:4]) >> 1:
            return SECRET, "a bot seed that is not its own"
        if start.options != game.started.options:
            return SECRET, "options that are not the log's"
        return start.seat != seat and (SECRET, "another seat's start")

    def _told_turn(self, game, seat, turn):
        if turn.step > len(game.resolved):
            return STORED, f"turn {turn.step}, ahead of the log"
        if turn.step < len(game.resolved) or game.commitments is not None:
            return BINDING, f"turn {turn.step}, which is already sealed or played"
        if turn.events[:] != game.events[turn.first_event :]:
            return STORED, f"events in turn {turn.step} that are not the log's"
        if game.outside:
            return game.outside.check_turn(seat, turn)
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
        if game.secret_actions:
            return SECRET, f"reveals of step {reveals.step}, though actions are secret"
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
