"""Play streams with delays, duplicates and disconnects. Each direction keeps its order."""

from tests.simulation.scenario import FLAKY
from trek.seats.stream import filled
from trek.v1.play_pb2 import HostMessage, PlayRequest, PlayResponse

# Twice all of these, with the time to think, is within a move's time.
_DELAY, _REDIAL = 0.005, 0.015
# A steady bot loses no second stream within a move's time.
_STEADY_SECONDS = 0.4
# While the host is down; well within the arena's wait.
_BACKOFF = 0.4


class Dialler:
    """A bot's end: keeps a stream open to `door()`, which gives a StreamBot or None."""

    def __init__(self, run, entrant, door, sealed_by_host=False):
        self.run, self.world, self.entrant = run, run.world, entrant
        self.sealed_by_host = sealed_by_host
        self.stream = None
        # The stream that the host has taken up last.
        self.accepted = None
        self._door = door
        self._flaky = entrant.conduct == FLAKY
        self._sent = []
        self._safe_until = 0.0
        self.stopped = False
        self.world.after(self.delay(), self._dial)

    def hello(self):
        raise NotImplementedError

    def receive(self, response):
        raise NotImplementedError

    def restart(self):
        """A flaky bot's process is replaced, and remembers nothing."""
        self._sent.clear()

    def stop(self):
        self.stopped, self.stream = True, None

    def delay(self):
        slow = self._flaky and self.world.happens(0.03)
        return self.world.random.random() * (0.3 if slow else _DELAY)

    def send(self, request):
        world, stream = self.world, self.stream
        if stream is None:
            return
        if world.happens(self.run.weather.duplicate):
            world.trouble("duplicate", self.entrant.name)
            # Either the same again, or something from a past step, stream or life of the host.
            again = world.random.choice([request, *self._sent[-6:]])
            request = PlayRequest(messages=[*request.messages, *again.messages])
        else:
            self._sent.append(request)
        stream.to_host(request)
        self.maybe_drop(stream)

    def maybe_drop(self, stream):
        world = self.world
        awake = world.now - world.paused
        if awake >= self._safe_until and world.happens(self.run.weather.disconnect):
            self._safe_until = awake + (0 if self._flaky else _STEADY_SECONDS)
            world.trouble("disconnect", self.entrant.name)
            stream.cut()
            self.lost(stream)

    def lost(self, stream):
        if stream is not self.stream:
            return
        world, self.stream = self.world, None
        away = world.random.random() * _REDIAL
        if self._flaky and world.happens(0.15):
            away = world.random.choice([0.15, 0.15, 1, 4])
            if world.happens(0.5):
                world.trouble("restart", self.entrant.name)
                self.restart()
        world.after(away, self._dial)

    def _dial(self):
        if self.stopped:
            return
        if (bot := self._door()) is None:
            self.world.after(self.world.random.uniform(0.1, _BACKOFF), self._dial)
        else:
            self.stream = Stream(self, bot)
            self.stream.to_host(self.hello())


class Stream:
    """One stream. To the host it is a `trek.seats.stream.Stream`."""

    def __init__(self, dialler, bot):
        self._dialler, self._bot, self._world = dialler, bot, dialler.world
        self._process = self._world.process
        self._process.on_death.append(self.close)
        self._opened = self._world.now
        self._ended = False
        # Whether its hello lacked `outside_games`.
        self._old = False
        self._to_host = self._to_bot = 0.0
        # What is due at the host after this time is lost.
        self._cut_at = float("inf")
        self._batch, self._batch_time = None, None

    def send(self, outgoing):
        message = filled(HostMessage(), outgoing)
        world, dialler = self._world, self._dialler
        if not self._process.alive:
            return
        dialler.run.witness.told(dialler.entrant.name, message, dialler.sealed_by_host, self._old)
        if self._ended:
            return
        if self._batch is None or self._batch_time != world.now:
            self._batch, self._batch_time = PlayResponse(), world.now
            self._to_bot = max(self._to_bot, world.now + dialler.delay())
            world.at(self._to_bot, self._reach_bot, self._batch)
        self._batch.messages.append(message)
        if world.happens(dialler.run.weather.duplicate / 4):
            self._batch.messages.append(message)

    def close(self):
        if not self._ended:
            self._ended = True
            self._world.at(max(self._to_bot, self._world.now), self._dialler.lost, self)
            self._process.post(self._bot.detach, self)

    def to_host(self, request):
        self._to_host = max(self._to_host, self._world.now + self._dialler.delay())
        self._world.at(self._to_host, self._process.post, self._reach_host, request, self._to_host)

    def cut(self):
        """Some of what is on its way still arrives. The host may notice long after the bot."""
        world = self._world
        self._cut_at = world.now + world.random.random() * _DELAY
        world.at(self._cut_at + world.random.choice([0, 0, 0.5]), self._process.post, self.close)

    def _reach_bot(self, response):
        if response is self._batch:
            self._batch = None
        if self._dialler.stream is self:
            self._dialler.maybe_drop(self)
        if self._dialler.stream is self:
            self._dialler.receive(response)

    def _reach_host(self, request, due):
        dialler, older = self._dialler, self._dialler.accepted
        if self._ended or due > self._cut_at or (older and older._opened > self._opened):
            return
        if older is not self:
            # As the Play service does, a newer stream ends the older one.
            dialler.accepted = self
            if older and not older._ended:
                self._bot.say_goodbye("a newer connection has taken over")
                older.close()
        self._world.note(f"from {dialler.entrant.name}:", request.SerializeToString(), request)
        for message in request.messages:
            if message.HasField("hello"):
                self._old = not message.hello.outside_games
                if not self._old:
                    dialler.run.witness.too_old.discard(dialler.entrant.name)
            self._bot.receive(self, message)
