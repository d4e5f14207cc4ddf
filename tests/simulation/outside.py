"""Outside games in the simulation, and the witness's own copy of one as it is played.

The copy shares nothing with the product but the rules file. Its chance and digests are written
from docs/log-format.md.
"""

import json
import os
import re
from contextlib import contextmanager
from hashlib import sha256
from unittest.mock import patch

from tests.simulation.smugglers import SecretSmugglers, Smugglers
from tests.simulation.world import BINDING, DEALT, REPLAY, SECRET, UNRATED
from trek.games.outside import loader
from trek.v1.game_pb2 import ENDING_STOPPED, FAULT_KIND_ILLEGAL_ACTION, Event

RULES = {kind.name: kind for kind in (Smugglers, SecretSmugglers)}
OUTSIDE = {name: loader.from_class(kind) for name, kind in RULES.items()}
SECRET_WORD = re.compile(rb"(?:card|note)-[0-9a-f]{16}")


@contextmanager
def trusted(folder=os.devnull):
    """Only within the block, so that neither other tests nor the user's settings get the rules."""
    loaded = {(game.name, game.digest): game for game in OUTSIDE.values()}
    with (
        patch.dict("trek.games.registry._loaded", loaded),
        patch.dict(os.environ, TREK_RULES=str(folder)),
    ):
        yield


def derive(seed, label):
    return sha256(f"trek-seed-v1\n{label}\n".encode() + seed).digest()


def sealed(game_id, step, seat, action, salt):
    return sha256(f"trek-commit-v1\n{game_id}\n{step}\n{seat}\n{action}\n".encode() + salt).digest()


class OutsideGame:
    """Follows the log, knowing the dice seed and every order that a bot has thought of.

    `owners` is shared by all games: for each word that is still secret, who may be told it.
    """

    def __init__(self, started, dice_seed, owners, world):
        self._id, self._names = started.game_id, [player.name for player in started.players]
        self._seed, self._owners, self._world = dice_seed, owners, world
        self._rules = rules = RULES[started.game]()
        rules.options, rules.seats = json.loads(started.options.outside.json), len(self._names)
        self.secret_actions = rules.secret_actions
        self.stopped = False
        # By step, the action of each seat that answered; and all that bots have thought of.
        self.actions, self._orders = [], []
        # What has salted the log's digests.
        self.salts = []
        self._words = set()
        self._dice = _Dice(dice_seed)
        self._play(started, lambda: rules.start(_Dice(started.deal_seed), self._dice))

    def thought_of(self, name, order):
        self._orders.append(order)
        for word in SECRET_WORD.findall(order.encode()):
            if word.startswith(b"note"):
                self._keep(word, name)

    def resolve(self, resolved):
        legal = self._rules.legal(self._state)
        given = {each.seat: self._action(resolved.step, each, legal) for each in resolved.answers}
        self.actions.append(given)
        if not self.secret_actions:
            self._open(SECRET_WORD.findall(" ".join(given.values()).encode()))

        def apply():
            actions = {seat: listed[0] for seat, listed in legal.items()}
            for answer in resolved.answers:
                seat, action = answer.seat, given[answer.seat]
                if answer.fault in (0, FAULT_KIND_ILLEGAL_ACTION):
                    if (action in legal[seat] or self._allows(seat, action)) == bool(answer.fault):
                        self._fail(REPLAY, f"the order {action[:60]!r} was misjudged")
                    if not answer.fault:
                        actions[seat] = action
            return self._rules.apply(self._state, actions, self._dice)

        self._play(resolved, apply)

    def end(self, ended):
        if self.stopped != (ended.result.ending == ENDING_STOPPED):
            self._fail(UNRATED, "its ending does not say whether the rules failed")
        if self.stopped and (set(ended.result.ranks) != {1} or ended.result.scores):
            self._fail(UNRATED, "it stopped, and has a winner or scores")
        opened = [{each.seat: each.action for each in step.answers} for step in ended.secret_steps]
        if opened != (self.actions if self.secret_actions else []):
            self._fail(BINDING, "the actions that its end opens are not those that were played")
        self._open(self._words)

    def check_turn(self, seat, turn):
        if not self._words.issuperset(SECRET_WORD.findall(turn.SerializeToString())):
            self._fail(DEALT, f"{self._names[seat]} holds a card that the dice seed does not deal")
        due = _json(self._rules.view(self._state, seat)), self._rules.legal(self._state).get(seat)
        if (turn.seat, turn.view.json, turn.legal[:]) != (seat, *due):
            self._fail(SECRET, f"{self._names[seat]} was sent a turn that is not its own")

    def _action(self, step, answer, legal):
        """A secret action is found by trying them all, which must take the dice seed."""
        if not self.secret_actions:
            return answer.action
        if answer.action or answer.salt:
            self._fail(SECRET, f"the log shows an action or a salt of step {step}")
        self.salts.append(salt := derive(self._seed, f"answer {step} {answer.seat}"))
        listed = (action for actions in legal.values() for action in actions)
        for action in "", "unicorn", *listed, *reversed(self._orders):
            if sealed(self._id, step, answer.seat, action, salt) == answer.digest:
                return action
        return self._fail(SECRET, f"a digest of step {step} is not salted from the dice seed")

    def _allows(self, seat, action):
        return action.count(" ") == 1 and self._rules.allows(self._state, seat, action)

    def _play(self, logged, work):
        """What the log says of a step must be what is public of it, and no more."""
        try:
            self._state, events = work()
            view = _json(self._rules.view(self._state, None))
        except RuntimeError:
            self.stopped, events, view = True, [], ""
            self._world.seen[f"rules failed {'later' if self.actions else 'at the start'}"] += 1
        else:
            self._keep(self._state["stock"].encode(), None)
            for name, hand in zip(self._names, self._state["hands"], strict=True):
                for card in hand:
                    self._keep(card.encode(), name)
        told = [each for each in logged.events if each.WhichOneof("kind") not in _REFEREES]
        if (logged.view, told) != (view, [Event(json=_json(event)) for event in events]):
            self._fail(SECRET, "the log has a view or events that are not the public ones")

    def _keep(self, word, owner):
        """A card that a false reveal has shown stays in its hand, and is no secret again."""
        if word not in self._words or word in self._owners:
            self._words.add(word)
            self._owners[word] = owner

    def _open(self, words):
        for word in words:
            self._owners.pop(word, None)

    def _fail(self, invariant, detail):
        self._world.fail(invariant, f"in {self._id}, {detail}")


_REFEREES = ("fault", "forfeit")


def _json(value):
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


class _Dice:
    def __init__(self, seed):
        self._seed, self._read = seed, 0

    def below(self, bound):
        while True:
            block, at = divmod(self._read, 8)
            self._read += 1
            word = int.from_bytes(sha256(self._seed + block.to_bytes(8)).digest()[4 * at :][:4])
            if word < 2**32 - 2**32 % bound:
                return word % bound
