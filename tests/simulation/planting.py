"""How a fault is planted in the product, and the storms that bring it out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

import pytest

from tests.simulation.run import simulate
from tests.simulation.scenario import FLAKY, LIAR, PIPED, REMOTE, Weather, small_scenario
from tests.simulation.world import Violation

STORM = Weather(crash=0.1, failed_write=0.02, disconnect=0.1, duplicate=0.05, upset=0.1)


def stormy(seed, **game):
    seatings = [REMOTE, PIPED, REMOTE, REMOTE]
    scenario = small_scenario("arena", seatings, **game or {"max_rounds": 3})
    *honest, last = scenario.field
    return replace(scenario, seed=seed, weather=STORM, field=[*honest, last._replace(conduct=LIAR)])


def calm(seed):
    return replace(stormy(seed), weather=Weather())


open_hands = partial(stormy, game="smugglers")
secret = partial(stormy, game="secret-smugglers")
failing = partial(secret, failing=20)


def with_an_old_client(seed, ladder=False):
    first, *rest = (scenario := secret(seed)).field
    old = first._replace(conduct=FLAKY, old=True)
    return replace(scenario, field=[old, *rest], ladder=ladder)


@cache
def _import_the_host():
    """A module first imported while a fault is planted could keep it, for every later test."""
    for package in "arena", "log", "match", "proof", "seats", "table", "tournament":
        for module in iter_modules(import_module(f"trek.{package}").__path__):
            import_module(f"trek.{package}.{module.name}")


def sow(monkeypatch, owner, name, fault):
    """Replaces `owner.name` with the function, which is given the real one first."""
    _import_the_host()
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **options: fault(real, *args, **options))


class Planted(NamedTuple):
    invariant: str
    owner: object
    name: str
    fault: Callable
    storm: Callable
    first_seed: int

    def __str__(self):
        return self.fault.__name__

    def check_caught(self, monkeypatch):
        sow(monkeypatch, self.owner, self.name, self.fault)
        with pytest.raises(Violation) as caught:
            for seed in range(self.first_seed, self.first_seed + 100):
                simulate(self.storm(seed))
        assert caught.value.invariant == self.invariant, caught.value


class Plot(list):
    """A decorator that collects faults."""

    def __call__(self, invariant, owner, name, storm=stormy, first_seed=0):
        """A fault that few seeds bring out names one that does, to spare the search."""
        return lambda fault: self.append(Planted(invariant, owner, name, fault, storm, first_seed))
