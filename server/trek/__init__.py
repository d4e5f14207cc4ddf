"""Play, replay, verify and rate bots' games from Python. docs/library.md is the guide.

    games = trek.play({"mine": choose, "house": "builtin:greedy"}, games=100, seed=1)

The names in `__all__` and the messages in `trek.v1` are public. All else is internal.
"""

# Every bot imports this package, so it imports nothing, not even typing, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from trek.api.bot_logs import StepOutput as StepOutput
    from trek.api.bot_logs import logs as logs
    from trek.api.decisions import Decision as Decision
    from trek.api.decisions import decisions as decisions
    from trek.api.games import GameResult as GameResult
    from trek.api.games import list_games as list_games
    from trek.api.playing import duel as duel
    from trek.api.playing import play as play
    from trek.api.positions import new_game as new_game
    from trek.api.ratings import ratings as ratings
    from trek.api.replay import Answer as Answer
    from trek.api.replay import Replay as Replay
    from trek.api.replay import Step as Step
    from trek.api.replay import replay as replay
    from trek.api.rules import check_game as check_game
    from trek.api.tournaments import run_tournament as run_tournament
    from trek.api.verify import Verification as Verification
    from trek.api.verify import verify as verify
    from trek.check.conformance import GameCheck as GameCheck
    from trek.check.conformance import Problem as Problem
    from trek.client.login import Login as Login
    from trek.errors import InputError as InputError
    from trek.errors import TrekError as TrekError
    from trek.games.chance import Dice as Dice
    from trek.games.outside.canvas import Canvas as Canvas
    from trek.games.outside.interface import Game as Game
    from trek.log.ratings import RatingRow as RatingRow
    from trek.run.duel_result import DuelResult as DuelResult
else:
    _NAMES = {
        "trek.api.decisions": ["Decision", "decisions"],
        "trek.api.games": ["GameResult", "list_games"],
        "trek.api.bot_logs": ["StepOutput", "logs"],
        "trek.api.playing": ["duel", "play"],
        "trek.api.positions": ["new_game"],
        "trek.api.ratings": ["ratings"],
        "trek.api.replay": ["Answer", "Replay", "Step", "replay"],
        "trek.api.rules": ["check_game"],
        "trek.api.tournaments": ["run_tournament"],
        "trek.api.verify": ["Verification", "verify"],
        "trek.check.conformance": ["GameCheck", "Problem"],
        "trek.client.login": ["Login"],
        "trek.errors": ["InputError", "TrekError"],
        "trek.games.chance": ["Dice"],
        "trek.games.outside.canvas": ["Canvas"],
        "trek.games.outside.interface": ["Game"],
        "trek.log.ratings": ["RatingRow"],
        "trek.run.duel_result": ["DuelResult"],
    }
    __all__ = sorted(name for names in _NAMES.values() for name in names)

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _NAMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(module), name))
        raise AttributeError(f"module 'trek' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
