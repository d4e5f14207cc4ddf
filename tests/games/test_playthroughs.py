"""Whole games as text. After a deliberate change: `python -m tests.games.test_playthroughs`.

A changed move here means changed rules, which need a new version.
"""

from pathlib import Path

import pytest

from tests.games.playing import options_of
from tests.games.test_conformance import playout
from trek.games.registry import GAMES
from trek.games.story import event_lines

HERE = Path(__file__).parent
NAMES = ["alice", "bob", "carol"]
PLAYTHROUGHS = {
    "tricky-trek": ("tricky-trek", 2, {}),
    "echo-tango": ("echo-tango", 3, {}),
    "echo-tango-deadly": ("echo-tango", 3, {"board": str(HERE / "deadly.toml")}),
}


def playthrough(game, seats, given):
    rules = GAMES[game].rules(options_of(game, **given), seats)
    spectator, names, lines = rules.spectator(), NAMES[:seats], []
    for step in playout(rules, b"golden"):
        for event in step.events:
            if heading := spectator.heading(event):
                lines += [*spectator.draw(names, range(seats)), ""] if lines else []
                lines.append(f"# {heading}")
            spectator.see(event)
            lines += event_lines(spectator, event, names)
    return "\n".join([*lines, *spectator.draw(names, range(seats)), ""])


@pytest.mark.parametrize("name", PLAYTHROUGHS)
def test_playthrough(name):
    assert playthrough(*PLAYTHROUGHS[name]) == (HERE / "playthroughs" / f"{name}.txt").read_text()


if __name__ == "__main__":
    for name, setup in PLAYTHROUGHS.items():
        (HERE / "playthroughs" / f"{name}.txt").write_text(playthrough(*setup))
