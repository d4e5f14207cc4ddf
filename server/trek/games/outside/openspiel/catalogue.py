"""Which of OpenSpiel's games can be played, at which tables and with which options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import pyspiel

from trek.errors import InputError, suggest
from trek.games.outside import limits
from trek.games.outside.openspiel.loading import load_quietly
from trek.inputs.text import quoted

_Type = pyspiel.GameType
_SEAT_PARAMETERS = ("players", "num_players", "numPlayers")
_FILE = re.compile(r"(^|_)(file|filename|path|root|dir)$")
_OWN_RANDOMNESS = "it uses OpenSpiel's own random generator"
_WITHHELD = {
    **dict.fromkeys(_SEAT_PARAMETERS, "the number of bots at the table sets it"),
    "seed": _OWN_RANDOMNESS,
    "random_start_player": _OWN_RANDOMNESS,
    "ansi_color_output": "a view is plain text",
}
# Where a game's type claims more tables than work.
_TABLES: dict[str, Sequence[int]] = {
    "chinese_checkers": (2, 3, 4, 6),
    # With more, seats 1 and 2 are each paid for the other's win.
    "quoridor": (2,),
    "snake": (2, 4),
    # Its payoffs are for two.
    "tiny_hanabi": (2,),
}
# Options that hide part of a game whose type says that nothing is hidden.
_HIDING = {"imp_info", "fully_obs"}
# Options with a word for each seat, all alike by default.
_BY_SEAT = {"universal_poker": ("blind", "stack")}
_MAX_INT = 2**31 - 1


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    tables: Sequence[int]
    defaults: Mapping[str, Any]
    # The parameters that are not options, each with the reason.
    withheld: Mapping[str, str]
    # Whether some choice of options gives it secrets.
    may_hide: bool

    def parameters(self, options: Mapping[str, Any], seats: int) -> dict[str, Any]:
        """Raises ValueError. Defaults are left out, since OpenSpiel derives some from others."""
        if seats not in self.tables:
            *most, last = map(str, self.tables)
            raise ValueError(f"it seats {', '.join(most)} or {last}, not {seats}")
        parameters: dict[str, Any] = {
            key: seats for key in _SEAT_PARAMETERS if key in self.withheld
        }
        if "ansi_color_output" in self.withheld:
            parameters["ansi_color_output"] = False
        for key in _BY_SEAT.get(self.name, ()):
            parameters[key] = " ".join(self.defaults[key].split()[:1] * seats)
        return parameters | self.changes(options)

    def changes(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Raises ValueError. A log's options may hold any JSON."""
        for key, value in options.items():
            if type(value) is not type(self.defaults[key]):
                raise ValueError(f"the option {key} must be a value like {self.defaults[key]!r}")
            too_large = isinstance(value, int) and abs(value) > _MAX_INT
            if too_large or (isinstance(value, float) and not isfinite(value)):
                raise ValueError(f"the option {key} is out of range")
        return {key: value for key, value in options.items() if value != self.defaults[key]}


def entry(name: str) -> Entry:
    """Raises InputError, with the reason, for a game that cannot be played."""
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in kinds:
        hint = suggest(name, sorted(each for each in kinds if not _refusal(kinds[each])))
        raise InputError(f"OpenSpiel has no game {quoted(name)}; {hint}")
    kind = kinds[name]
    if reason := _refusal(kind):
        raise InputError(f"openspiel:{name} cannot be played: {reason}")
    declared = kind.parameter_specification
    # What is declared may only stand for a default that the game works out.
    actual = declared | load_quietly(name, {}).get_parameters()
    withheld = {key: "it names a file" for key in declared if _FILE.search(key)}
    withheld |= {key: reason for key, reason in _WITHHELD.items() if key in declared}
    most = min(kind.max_num_players, limits.MAX_SEATS)
    return Entry(
        name=name,
        title=kind.long_name,
        tables=_TABLES.get(name, range(max(kind.min_num_players, 2), most + 1)),
        defaults={key: actual[key] for key in sorted(declared) if key not in withheld},
        withheld=withheld,
        may_hide=has_secrets(kind) or not _HIDING.isdisjoint(declared),
    )


def has_secrets(kind: Any) -> bool:
    """A one-shot game has none, since its only step is sealed."""
    return bool(kind.information == _Type.Information.IMPERFECT_INFORMATION)


def _refusal(kind: Any) -> str | None:
    if kind.dynamics == _Type.Dynamics.MEAN_FIELD:
        return "it is a mean-field game, with a crowd in place of seats"
    if not kind.default_loadable:
        needs_file = any(map(_FILE.search, kind.parameter_specification))
        return "it is read from a file" if needs_file else "it needs another game as a parameter"
    # The grid of pathfinding overrules its number of players.
    if kind.max_num_players < 2 or kind.short_name == "pathfinding":
        return "it has one player"
    if kind.min_num_players > limits.MAX_SEATS:
        return f"it needs more than {limits.MAX_SEATS} seats"
    if kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC:
        return "it draws from its own random generator, so a log could not be replayed"
    if kind.short_name.startswith("python_"):
        return "it exists only in a process that has imported it"
    return None
