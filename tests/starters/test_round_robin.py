"""Every starter, made by `new-bot` outside the checkout, built and played."""

import json

import pytest

from tests.needs import need
from tests.sdk import awkward
from trek.bots.bot_toml import read_bot_file
from trek.bots.starters import TOOLS, copy_starter, missing_tools

# What a JSON reader must survive in the players' names.
AWKWARD = '"\\é😀'
# Each with its options.
GAMES = {"tricky-trek": "{}", "echo-tango": "{}", awkward.__file__: "{ bulk = 200_000 }"}


@pytest.mark.parametrize("language", TOOLS)
def test_a_starter_runs_only_the_tools_that_it_asks_for(language, tmp_path):
    """Also says which languages the round robin leaves out, and fails on that in CI."""
    need(*TOOLS[language])
    copy_starter(language, tmp_path)
    file = read_bot_file(tmp_path)
    programs = {command[0] for command in (file.build, file.run, file.vendor) if command}
    assert {name for name in programs if "/" not in name} <= {*TOOLS[language], "python3", "sh"}


# One test, so that each starter is built once however the suite is spread over processes.
@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_all_starters_play_each_other_without_a_fault(trekctl, tmp_path):
    languages = [language for language in TOOLS if not missing_tools(language)]
    for language in languages:
        trekctl("new-bot", language, language)
    bots = [f"{language}{AWKWARD}={language}" for language in languages]
    if len(bots) == 1:
        bots.append("builtin:random")
    for number, (game, options) in enumerate(GAMES.items()):
        (tmp_path / f"{number}.toml").write_text(
            f'game = "{game}"\ndeals = 1\nseed = 1\nbots = {json.dumps(bots, ensure_ascii=False)}\n'
            f"options = {options}\n"
            "clock = { move_ms = 60_000, startup_ms = 60_000, reveal_ms = 60_000 }\n"
        )
        trekctl("tournament", "run", f"{number}.toml", "--workers", 1, timeout=900)

    games = [json.loads(line) for line in trekctl("games", "--json").stdout.splitlines()]
    assert len(games) == len(GAMES) * len(bots) * (len(bots) - 1)
    assert [game for game in games if game["faults"] != [0, 0]] == []
    trekctl("verify", "--all")
