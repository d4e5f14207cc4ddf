"""Seeded games to look at, with a viewer on them and an arena on a copy.

Only this folder's bots play them, so that a change to a house bot changes no game.
"""

import shutil
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.release.running import SERVE, User, address_of, finish, json_lines

BOT = "python3 lines_bot.py"
KEEPER = f"keeper={BOT} keep heard.jsonl"
CHEAT = f"cheat={BOT} illegal"
# A busy machine must not add a timeout.
CLOCK = "--move-ms", 60_000, "--startup-ms", 60_000

_CUP = f"""
seed = 1
deals = 3
bots = ["folder", "plain={BOT}", "{CHEAT}"]
options = {{ max_rounds = 6 }}
clock = {{ move_ms = 60_000, startup_ms = 60_000 }}
"""
# Between them these games hold every kind of event.
_PLAYS = [
    (KEEPER, "folder", CHEAT, "--option", "remove_survivors=true"),
    (KEEPER, "folder", f"plain={BOT}", CHEAT, "--game", "echo-tango", "--games", 4),
]


@dataclass
class Sample:
    user: User
    # What `play --json` and `tournament run --json` printed.
    played: list
    standings: list
    viewer: str
    arena: str
    site: str
    tokens: dict

    def login(self, name):
        return "--server", self.arena, "--token", self.tokens[name]


@contextmanager
def sample_in(folder):
    user = User(folder)
    shutil.copytree(Path(__file__).with_name("bots"), folder, dirs_exist_ok=True)
    (folder / "folder").mkdir()
    shutil.copy(folder / "lines_bot.py", folder / "folder")
    (folder / "folder" / "bot.toml").write_text(f'run = "{BOT}"\n')
    (folder / "cup.toml").write_text(_CUP)
    tokens = {
        name: user.call("entrant", "add", name, *flags).strip()
        for name, *flags in (["alice"], ["bob"], ["staff", "--organiser"])
    }
    with ExitStack() as stack:
        cup = stack.enter_context(user.start("tournament", "run", "cup.toml", "--json"))
        played = "".join(user.run("play", *play, "--seed", 1, *CLOCK, "--json") for play in _PLAYS)
        standings = json_lines(finish(cup))
        user.call("backup", "arena.db")
        viewer = stack.enter_context(user.start("web", "--port", 0))
        flags = "--db", "arena.db", "--web", "--web-port", 0, *CLOCK
        arena = stack.enter_context(user.start(*SERVE, *flags))
        addresses = address_of(viewer), address_of(arena), address_of(arena)
        yield Sample(user, json_lines(played), standings, *addresses, tokens)
