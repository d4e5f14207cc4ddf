"""What may be seen of an OpenSpiel state."""

import re
from typing import Any

import pyspiel

from trek.games.outside import limits
from trek.games.outside.interface import Json

# The games whose public observer is known to hold no secret, and to tell something.
_PUBLIC_OBSERVERS = {"gin_rummy", "goofspiel", "kuhn_poker", "leduc_poker"}
# These print as a single line of FEN.
_FEN = {"antichess", "chess", "crazyhouse", "shogi"}
# It tells of a draw as a request to no player, which names the card to every seat.
_GO_FISH_DRAW = re.compile(r"asked -\d+ for \d+ \w+ 1")
# Leaves room for JSON's escapes and for the rest of the view.
_MAX_INFORMATION_STATE = limits.MAX_VIEW_BYTES // 2


class OpenViews:
    """For a game with no secrets."""

    def __init__(self, game: Any) -> None:
        self._is_fen = game.get_type().short_name in _FEN

    def public(self, state: Any) -> Json:
        board = str(state)
        return {"board": board, "diagram": _diagram(board)} if self._is_fen else {"board": board}

    def own(self, state: Any, seat: int) -> Json:
        """The history is not in the public view, which is logged at every step."""
        return {"history": state.history()}


class SecretViews:
    def __init__(self, game: Any) -> None:
        self._kind = game.get_type()
        self._observation = None
        if self._kind.short_name in _PUBLIC_OBSERVERS:
            public = pyspiel.IIGObservationType(
                public_info=True, perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE
            )
            self._observation = pyspiel._Observation(game, game.make_observer(public, {}))

    def public(self, state: Any) -> Json:
        if state.is_terminal():
            return {"board": str(state)}
        return {"public": self._observation.string_from(state, 0)} if self._observation else {}

    def own(self, state: Any, seat: int) -> Json:
        view = {}
        if self._kind.provides_observation_string:
            view["observation"] = state.observation_string(seat)
        if self._kind.provides_information_state_string:
            whole = state.information_state_string(seat)
            view["information_state"] = whole[-_MAX_INFORMATION_STATE:]
        if self._kind.short_name == "go_fish":
            return {key: _GO_FISH_DRAW.sub("drew", text) for key, text in view.items()}
        return view


def _diagram(fen: str) -> str:
    placement = re.split(r"[ \[]", fen)[0]
    rows = re.sub(r"\d", lambda run: "." * int(run[0]), placement).split("/")
    return "\n".join(
        "".join(square.rjust(2) for square in re.findall(r"\+?[A-Za-z.]", row)) for row in rows
    )
