"""Frames against the rules that they claim to show."""

import json
from cProfile import Profile
from pathlib import Path

import pytest

from tests.scripted import CRASH, ILLEGAL, Scripted, field, play
from tests.web.records import steps_of
from trek.games.plain import plain, unwrapped
from trek.games.registry import GAMES
from trek.match.chain import BadLog, head, link
from trek.match.replay import Replayer
from trek.v1.log_pb2 import LogEvent
from trek.web import assets
from trek.web.frames import finished_replay, running_replay

DEADLY = Path(__file__).parents[1] / "games" / "deadly.toml"


def views_of(frames):
    view = {}
    for frame in json.loads(json.dumps(frames)):
        for path, value in frame["changes"].items():
            name, _, index = path.partition(".")
            if index:
                assert int(index) < len(view[name]), "a list that grows is sent whole"
                value = [*view[name][: int(index)], value, *view[name][int(index) + 1 :]]
            view = view | {name: value}
        yield {name: value for name, value in view.items() if value is not None}


def test_every_game_has_a_drawing():
    assert all(assets.text(assets.script(game)) for game in GAMES)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(4))
def test_the_frame_before_each_step_holds_what_each_seat_saw(game, seed):
    seats = GAMES[game].seats[-1 - seed]
    record = play(field(seats, seed), game, seed)
    frames = finished_replay(record.links)["frames"]
    views = list(views_of(frames))
    replayer = Replayer(record.links)
    for resolved in replayer.steps():
        before = [frame["step"] for frame in frames].index(resolved.step) - 1
        for seat, secrets in enumerate(frames[before]["secrets"] or [{}] * seats):
            seen = replayer.referee.rules.view(replayer.referee.state, seat)
            assert views[before] | secrets == plain(unwrapped(seen))
    assert frames[-1]["ranks"] == record.result.ranks
    assert frames[-1]["scores"] == record.result.scores


@pytest.mark.parametrize("game", GAMES)
def test_a_game_followed_live_adds_up_to_its_replay_without_the_secrets(game):
    links, frames = [], []
    *steps, last = steps_of(field(3), game)
    for record in steps:
        links += record.links
        replay = running_replay(links, record.first)
        assert (replay["receipt"], replay["decisions"]) == (None, [])
        frames += zip(replay["frames"], views_of(replay["frames"]), strict=True)
    whole = finished_replay(links + last.links)["frames"]
    assert len(frames) > 10
    for (live, view), later, later_view in zip(frames, whole, views_of(whole), strict=False):
        assert (live["secrets"], view.get("stomach", [])) == ([], [])
        assert view == later_view
        assert all(live[key] == later[key] for key in ("step", "heading", "event", "lines"))


@pytest.mark.parametrize("game", GAMES)
def test_lines_are_whole_sentences_with_no_keys_for_the_terminal(game):
    frames = finished_replay(play(field(GAMES[game].seats[-1]), game).links)["frames"]
    lines = [line for frame in frames for line in frame["lines"]]
    text = "".join(str(part) for line in lines for part in line)
    assert all(line[-1].endswith(".") for line in lines)
    assert not any(mark in text for mark in ("[", "\ue000", "  ", "shown", "Track"))


def test_a_sealed_step_opens_its_round():
    frames = finished_replay(play(field(2)).links)["frames"]
    assert [frame["heading"] for frame in frames[:3]] == ["The deal", "Round 1", "Round 1"]
    assert frames[1]["event"] == {"sealed": {"seats": [0, 1]}}


def test_a_game_forfeited_before_play_still_starts_with_the_deal():
    frames = finished_replay(play([Scripted("a"), Scripted("b", broken=True)]).links)["frames"]
    assert [next(iter(frame["event"])) for frame in frames] == ["deal", "fault", "forfeit", "ended"]


def test_the_last_frame_has_the_referees_ranks():
    record = play(
        [Scripted("a", {0: "rabbit+pig", 1: CRASH}), Scripted("b", {0: "butterfly", 1: "mouse"})]
    )
    *_, before, last = finished_replay(record.links)["frames"]
    assert (before["ranks"], last["ranks"]) == ([1, 2], [2, 1])


def test_a_running_log_that_breaks_the_rules_is_refused():
    links = steps_of(field(2), "tricky-trek")[0].links
    impossible = LogEvent()
    impossible.resolved.events.add().move.seat = 1
    with pytest.raises(BadLog, match=r"event 1: .* rules do not allow"):
        running_replay([*links, link(head(links), impossible)])


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(6))
def test_the_parts_of_each_score_add_up_to_it(game, seed):
    options = {"board": str(DEADLY)} if game == "echo-tango" and seed % 2 else {}
    record = play(field(2 + seed % 4, seed), game, seed, options)
    ended = finished_replay(record.links)["frames"][-1]["event"]["ended"]
    sums = [sum(part["number"] * part["each"] for part in parts) for parts in ended["parts"]]
    assert sums == record.result.scores
    assert len(ended["notes"]) == len(record.result.ranks)


def test_answers_stay_sealed_through_a_fault_and_end_with_their_round():
    record = play([Scripted("a", {0: ILLEGAL}), *field(3)[1:]], seed=1)
    replay = finished_replay(record.links)
    first = [(next(iter(f["event"])), f["answers"]) for f in replay["frames"] if f["step"] == 0]
    assert first[:3] == [("sealed", "sealed"), ("fault", "sealed"), ("picks", "open")]
    moves = [frame for frame in replay["frames"] if "move" in frame["event"]]
    assert {frame["answers"] for frame in moves} == {"open", None}
    for frame in moves:
        asked = [answer["seat"] for answer in replay["decisions"][frame["step"]]]
        began = next(each for each in replay["frames"] if each["step"] == frame["step"])
        own = frame["event"]["move"]["seat"] in asked and frame["heading"] == began["heading"]
        assert bool(frame["answers"]) == own


def test_a_replays_work_grows_with_its_events_and_not_with_its_board(tmp_path):
    """Counted in Python's calls, on two boards that differ only where no ship gets to."""

    def work(planets, turns):
        spaces = [*range(1, 300, 3), *range(999, 999 - planets, -1)]
        listed = ", ".join(f"{{ at = {at}, name = 'p', population = 1 }}" for at in spaces)
        (tmp_path / "board.toml").write_text(f"name = 'b'\nlength = 1000\nplanets = [{listed}]")
        options = {"board": str(tmp_path / "board.toml"), "max_turns": turns}
        links = play(field(4), "echo-tango", options=options).links
        with Profile() as profile:
            finished_replay(links)
        return sum(entry.callcount for entry in profile.getstats())

    few, many = (work(planets, 120) - work(planets, 20) for planets in (0, 600))
    assert many < 1.05 * few
