"""How many games this machine can play at once without bots taking each other's time."""

from trek.errors import RulesFailed
from trek.games.chance import Chance
from trek.games.registry import game_of
from trek.process.cores import usable_cores
from trek.run.plan import Plan
from trek.v1.log_pb2 import Started

MAX_WORKERS = 256


def asked_at_once(template: Started, seats: int) -> int:
    """How many seats the game asks together, going by its first step."""
    rules = game_of(template.game, template.options).rules(template.options, seats)
    try:
        state, _ = rules.start(Chance(bytes(32)), Chance(bytes(32)))
    except RulesFailed:  # the games themselves will tell of it
        return 1
    return max(len(rules.legal(state)), 1)


def cores_a_game(plan: Plan, seats: int) -> int:
    """House bots take turns in their worker, but programs that are asked together think so."""
    programs = sum(spec.kind != "house" and spec.name not in plan.broken for spec in plan.specs)
    return max(min(programs, asked_at_once(plan.template, seats)), 1)


def default_workers(plan: Plan, seats: int) -> int:
    return min(max(usable_cores() // cores_a_game(plan, seats), 1), MAX_WORKERS)
