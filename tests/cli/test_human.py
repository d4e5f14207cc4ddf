import json
import os
import pty
import signal
import subprocess

import pytest

from trekctl.human import read_action

LEGAL = ["mouse", "pig", "mouse+pig", "pig+pig"]


@pytest.mark.parametrize(
    ("typed", "action"),
    [
        ("3", "mouse+pig"),
        (" Mouse ", "mouse"),
        ("pig + mouse", "mouse+pig"),
        ("m,p", "mouse+pig"),
        ("p p", "pig+pig"),
        ("0", None),
        ("5", None),
        ("deer", None),
        ("", None),
    ],
)
def test_typing_is_forgiven(typed, action):
    assert read_action(typed, LEGAL) == action


def test_where_actions_are_numbers_a_number_means_only_itself():
    meant = [read_action(typed, ["pass", "0", "2", "17"]) for typed in ("2", "1", "3", "p")]
    assert meant == ["2", None, None, "pass"]


@pytest.mark.parametrize("game", ["tricky-trek", "echo-tango"])
def test_a_person_plays_with_no_clock_and_no_fault_for_a_typo(trekctl, game):
    arguments = "--game", game, "--seed", 3, "--move-ms", 1, "--bank-ms", 0, "--json"
    done = trekctl("play", "human", "builtin:greedy", *arguments, input="zebra\n" + "1\n" * 500)
    assert json.loads(done.stdout)["faults"] == [0, 0]
    assert "'zebra' is not one of these" in done.stderr and "Result:" in done.stderr
    assert not any("greedy" in line and "holds" in line for line in done.stderr.splitlines())


@pytest.mark.parametrize(("typed", "said"), [("1\n", "input has ended"), ("quit\n", "have quit")])
def test_leaving_stores_nothing(trekctl, typed, said):
    assert said in trekctl("play", "human", "human", "--games", 9, input=typed, code=1).stderr
    assert trekctl("games", "--json").stdout == ""


def test_ctrl_c_at_a_terminal_prompt(tmp_path):
    ours, theirs = pty.openpty()
    command = ["trekctl", "play", "human", "builtin:greedy"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=theirs, stderr=subprocess.PIPE) as host:
        try:
            shown = b""
            while not shown.endswith(b"human> "):
                more = os.read(host.stderr.fileno(), 4096)
                assert more
                shown += more
            host.send_signal(signal.SIGINT)
            assert host.communicate(timeout=60)[1] == b"Error: interrupted\n"
            assert host.returncode == 130
        finally:
            host.kill()
            os.close(ours)
            os.close(theirs)
