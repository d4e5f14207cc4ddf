"""Where pages point: on the server, in a published folder, or nowhere in a single file.

Names go in queries or are numbered, since a name may be `..` or hold a slash.
"""

import re
from collections.abc import Collection, Mapping
from urllib.parse import quote, urlencode

from trek.rating.results import BotId
from trek.web.rating_group import TOURNAMENT, Scope


class Links:
    """Each method gives None where there is no such page."""

    served = False

    def asset(self, name: str) -> str | None:
        return None

    def home(self) -> str | None:
        return None

    def group(self, scope: Scope, page: int = 1) -> str | None:
        return None

    def bot(self, scope: Scope, bot: BotId) -> str | None:
        return None

    def games(self, scope: Scope, bot: str | None = None) -> str | None:
        return None

    def game(self, game_id: str) -> str | None:
        return None


class ServedLinks(Links):
    served = True

    def asset(self, name: str) -> str:
        return f"/static/{name}"

    def home(self) -> str:
        return "/"

    def group(self, scope: Scope, page: int = 1) -> str:
        key = "name" if scope.kind == TOURNAMENT else "game"
        return address(f"/{scope.kind}", {key: scope.name, "page": page if page > 1 else None})

    def bot(self, scope: Scope, bot: BotId) -> str:
        return address("/bot", {"name": bot[0], "version": bot[1], scope.kind: scope.name})

    def games(self, scope: Scope, bot: str | None = None) -> str:
        return address("/games", scope.filters() | {"bot": bot})

    def game(self, game_id: str) -> str:
        return f"/game/{quote(game_id, safe='')}"


class FolderLinks(Links):
    """One tournament's files, side by side."""

    def __init__(self, bots: Mapping[BotId, int], game_ids: Collection[str]) -> None:
        self._bots = bots
        self._game_ids = {each for each in game_ids if re.fullmatch("[a-z0-9]{1,64}", each)}

    def asset(self, name: str) -> str:
        return f"static/{name}"

    def home(self) -> str:
        return "index.html"

    def group(self, scope: Scope, page: int = 1) -> str:
        return self.home() if page == 1 else f"standings-{page}.html"

    def bot(self, scope: Scope, bot: BotId) -> str | None:
        return f"bot-{self._bots[bot] + 1}.html" if bot in self._bots else None

    def games(self, scope: Scope | None = None, bot: str | None = None) -> str | None:
        return self.games_page(1) if bot is None else None

    def games_page(self, page: int) -> str:
        return f"games-{page}.html"

    def game(self, game_id: str) -> str | None:
        return f"game-{game_id}.html" if game_id in self._game_ids else None


def address(path: str, query: Mapping[str, object]) -> str:
    given = urlencode({key: value for key, value in query.items() if value})
    return f"{path}?{given}" if given else path
