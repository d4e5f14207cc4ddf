"""A game to step through by hand, with no bots, clock or log."""

from collections.abc import Mapping
from random import Random

from trek.api.arguments import checked
from trek.games.chance import Chance, derive
from trek.games.registry import DEFAULT_GAME, AnyGame, find_game
from trek.match.setup import deal_seed, dice_seed, run_seed
from trek.v1.log_pb2 import Fixture
from trekbot.model import Model, Position


@checked
def new_game(
    game: AnyGame = DEFAULT_GAME,
    *,
    seats: int | None = None,
    seed: int | str | None = None,
    options: Mapping[str, object] | None = None,
) -> Position:
    """The position at the first decision. A seed deals as it does the first game of `play`."""
    found, root = find_game(game), run_seed(seed)
    seats = found.seats[0] if seats is None else seats
    model = Model(found.name, found.options(options), seats, None, Random(derive(root, "model")))
    state, _ = model.rules.start(
        Chance(deal_seed(root, Fixture())), Chance(dice_seed(root, Fixture()))
    )
    return Position(model, state)
