"""The simulation's players: the Python SDK's session, a liar, and the host's own processes."""

import asyncio

from tests.simulation.network import Dialler
from tests.simulation.scenario import CHILD, FLAKY, LIAR, REMOTE, WAIT_SECONDS
from tests.simulation.world import BINDING, STORED
from trek.games.commitment import digest
from trek.games.outside.limits import MAX_ACTION_BYTES
from trek.seats.stream import StreamBot
from trek.table.seat import Bot, BrokenBot, Seat
from trek.v1 import play_pb2 as pb
from trekbot.session import HostCheated, Session

_THINK = 0.01
LIES = ("copied", "changed", "false", "withheld", "early", "illegal", "unsealed", "ahead", "silent")


def dial(run, entrant, door, sealed_by_host=False):
    return (Liar if entrant.conduct == LIAR else Honest)(run, entrant, door, sealed_by_host)


def _think(world, entrant):
    slow = entrant.conduct == FLAKY and world.happens(0.05)
    return world.random.random() * (0.3 if slow else _THINK)


def _choose(run, entrant, turn, illegal=False):
    """In an outside game a card may get a note. Some are as long as can be, or break the rules."""
    world, outside = run.world, run.witness.games[turn.game_id].outside
    action = "unicorn" if illegal else world.random.choice(turn.legal)
    if outside:
        if action != "pass" and world.random.random() < 0.5:
            action += f" note-{world.random.randbytes(8).hex()}"
            if (luck := world.random.random()) < 0.02:
                action = action.ljust(MAX_ACTION_BYTES, ".")
            elif luck < 0.05:
                action += "!"
        outside.thought_of(entrant.name, action)
    return action


class Honest(Dialler):
    """The SDK's session. Its bot would choose anew if it were asked again."""

    def __init__(self, *args):
        super().__init__(*args)
        self._name, self._old = self.entrant.name, self.entrant.old
        self.restart()
        if self._old and self.entrant.seating == REMOTE:
            self._update_later()

    def _update_later(self):
        """Mostly while the arena still waits for it."""
        self.world.after(self.world.random.random() * 1.5 * WAIT_SECONDS, self._swap)

    def _swap(self):
        """Its owner updates it, or goes back to the old client."""
        if (stream := self.stream) and not self.world.calm:
            self._old = not self._old
            self.world.trouble("old client" if self._old else "new client", self._name)
            stream.cut()
            self.restart()
            self.lost(stream)
        if self._old and not self.world.calm:
            self._update_later()

    def restart(self):
        super().restart()
        self._session = Session(self, self.entrant.max_games, lambda warning: None)
        # For each game whose end it has not heard, how many events it has.
        self.playing = {}
        self._asked = set()

    def hello(self):
        request = self._session.hello()
        if self._old:
            request.messages[0].hello.ClearField("outside_games")
        return request

    def receive(self, response):
        try:
            self._session.receive(response)
        except HostCheated as error:
            self.world.fail(BINDING, f"{self._name} says: {error}")
        self._flush()

    def start(self, start):
        self.playing[start.game_id] = 0

    def turn(self, turn):
        if (turn.game_id, turn.step) in self._asked:
            self.world.fail(BINDING, f"{self._name} was asked twice in {turn.game_id}")
        self._asked.add((turn.game_id, turn.step))
        self._hear(turn)
        if self.entrant.old and self.world.happens(0.1):
            self.world.after(0, self._swap)
        self.world.after(_think(self.world, self.entrant), self._answer, self._session, turn)

    def end(self, game_id, end):
        if end is not None:
            self._hear(end)
            self.world.seen["receipt"] += 1
        elif self.entrant.seating != CHILD:
            self.world.fail(STORED, f"{self._name} was told that {game_id} is unknown")
        del self.playing[game_id]

    def _hear(self, message):
        if message.first_event != self.playing[message.game_id]:
            self.world.fail(STORED, f"{self._name} missed events of {message.game_id}")
        self.playing[message.game_id] += len(message.events)

    def _answer(self, session, turn):
        if session is self._session and not self.stopped:
            action = _choose(self.run, self.entrant, turn)
            if self.entrant.conduct != FLAKY:
                self.run.witness.choices[self._name, turn.game_id, turn.step] = action
            session.answer(turn.game_id, turn.step, action)
            self._flush()

    def _flush(self):
        if request := self._session.take():
            if self.run.has_liars:
                for message in request.messages:
                    kind = message.WhichOneof("kind")
                    body = getattr(message, kind)
                    self.run.overheard[kind, body.game_id, body.step] = body
            self.send(request)


class Liar(Dialler):
    """Breaks the protocol at about one turn in three. It overhears what honest bots send."""

    def __init__(self, *args):
        super().__init__(*args)
        self._plans = {}

    def hello(self):
        hello = pb.Hello(protocol=1, max_games=self.entrant.max_games, outside_games=True)
        return pb.PlayRequest(messages=[pb.BotMessage(hello=hello)])

    def receive(self, response):
        # It waits until the others have spoken.
        for message in response.messages:
            if message.HasField("turn"):
                self.world.after(1.5 * _THINK, self._commit, message.turn)
            elif message.HasField("commitments"):
                self.world.after(_THINK, self._reveal, message.commitments)

    def _commit(self, turn):
        world, where = self.world, {"game_id": turn.game_id, "step": turn.step}
        lie = world.random.choice(LIES) if world.happens(0.3) else None
        action = _choose(self.run, self.entrant, turn, illegal=lie == "illegal")
        salt = world.entropy(32)
        self._plans[turn.game_id, turn.step] = lie, turn, action, salt
        if lie:
            world.trouble(f"lie: {lie}", self.entrant.name)
        if lie == "ahead":
            self._say(commit=pb.Commit(game_id=turn.game_id, step=turn.step + 1, digest=salt))
        if lie == "unsealed" or not (turn.sealed or lie == "silent"):
            self._say(act=pb.Act(**where, action=action))
        if turn.sealed and lie != "silent":
            own = pb.Commit(
                **where, digest=digest(turn.game_id, turn.step, turn.seat, action, salt)
            )
            overheard = self.run.overheard.get(("commit", turn.game_id, turn.step), own)
            self._say(commit=overheard if lie == "copied" else own)
        if lie == "early":
            self._say(reveal=pb.Reveal(**where, action=action, salt=salt))

    def _reveal(self, commitments):
        game_id, step = commitments.game_id, commitments.step
        if (game_id, step) not in self._plans:
            return
        lie, turn, action, salt = self._plans[game_id, step]
        if lie in ("changed", "false"):
            action = next(other for other in [*turn.legal, "unicorn"] if other != action)
        if lie == "changed":
            # Only once: a host may answer each commit, and with duplicates that echo would grow.
            self._plans[game_id, step] = "false", *self._plans[game_id, step][1:]
            changed = digest(game_id, step, turn.seat, action, salt)
            self._say(commit=pb.Commit(game_id=game_id, step=step, digest=changed))
        own = pb.Reveal(game_id=game_id, step=step, action=action, salt=salt)
        if lie != "withheld":
            overheard = self.run.overheard.get(("reveal", game_id, step), own)
            self._say(reveal=overheard if lie == "copied" else own)

    def _say(self, **message):
        self.send(pb.PlayRequest(messages=[pb.BotMessage(**message)]))


class Child(StreamBot):
    """A process of the host's that connects back over a Play stream."""

    def __init__(self, run, entrant, player):
        super().__init__(player)
        self._run, self._entrant = run, entrant
        self._dialler = None
        self._broken_off = False

    def leave(self, game_id, end):
        self._broken_off |= end is None
        super().leave(game_id, end)

    async def ready(self):
        if self._broken_off:  # as the real one is, it is then restarted
            self._broken_off = False
            await self.close()
        if self._dialler is None:
            in_arena = self._run.scenario.host == "arena"
            self._dialler = dial(self._run, self._entrant, lambda: self, in_arena)
            self._run.world.process.on_death.append(self._dialler.stop)
        await self.connected.wait()

    async def close(self):
        self.say_goodbye("the games are over")
        if self._dialler is not None:
            self._dialler.stop()
            self._dialler = None


class Piped(Bot):
    """A process of the host's that answers in plain, as a JSON-lines bot does."""

    def __init__(self, run, entrant, player):
        super().__init__(player)
        self._run, self._entrant = run, entrant

    async def ready(self):
        world = self._run.world
        await asyncio.sleep(world.random.random() * _THINK)
        # Only an arena, since a local run stops if a bot that has played does not start.
        in_arena = self._run.scenario.host == "arena"
        if in_arena and self._entrant.conduct == FLAKY and world.happens(0.05):
            raise BrokenBot("it would not start")

    def sit(self, start, sink):
        seat = _PipedSeat(self._run, self._entrant, sink)
        seat.hear(start=start)
        return seat


class _PipedSeat(Seat):
    def __init__(self, run, entrant, sink):
        self._run, self._entrant, self._sink = run, entrant, sink
        self._process = run.world.process

    def hear(self, **message):
        if self._process.alive:
            self._run.witness.told(self._entrant.name, pb.HostMessage(**message))

    def turn(self, turn):
        if not self._process.alive:
            return
        self.hear(turn=turn)
        world, entrant = self._run.world, self._entrant
        answer = self._sink.choose, turn.step, _choose(self._run, entrant, turn)
        if entrant.conduct == LIAR and world.happens(0.2):
            step = turn.step + world.random.choice([0, 0, 1])
            answer = self._sink.choose, step, _choose(self._run, entrant, turn, illegal=True)
        elif entrant.conduct == FLAKY and world.happens(0.03):
            answer = self._sink.crashed, "exit status 1"
        elif entrant.conduct != LIAR:
            self._run.witness.choices[entrant.name, turn.game_id, turn.step] = answer[2]
        world.after(_think(world, entrant), self._process.post, *answer)

    def end(self, end):
        if end is not None:
            self.hear(end=end)


def open_process(run, spec):
    """In place of `trek.seats.local.open_bot`, for a bot that would be a process."""
    entrant = next(bot for bot in run.scenario.field if bot.name == spec.name)
    return (Child if entrant.seating == CHILD else Piped)(run, entrant, spec.player)
