"""The product still has all that each recorded release had."""

from functools import cache
from pathlib import Path

import pytest

from tests.needs import need_sandbox
from tests.release.compare import losses
from tests.release.sample import sample_in
from tests.release.surface import READ, RUN, load, untried

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = {folder.name: load(folder) for folder in sorted(FIXTURES.glob("release-*"))}


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    with sample_in(tmp_path_factory.mktemp("sample")) as sample:
        yield cache(lambda part: RUN[part](sample))


@pytest.mark.parametrize(
    ("release", "part"), [(release, part) for release in RELEASES for part in RELEASES[release]]
)
def test_nothing_is_lost(release, part, request):
    if part == "submissions":
        need_sandbox()
        request.getfixturevalue("observed")("outputs")  # before a challenge adds games
    now = READ[part]() if part in READ else request.getfixturevalue("observed")(part)
    if lost := list(losses(RELEASES[release][part], now)):
        pytest.fail("\n".join([f"Since {release}:", *lost]), pytrace=False)


def test_each_release_is_recorded_whole():
    assert {"release-1.0", "release-1.1"} <= RELEASES.keys()
    for surface in RELEASES.values():
        assert list(untried(surface)) == []


@pytest.mark.parametrize(
    ("then", "now", "loss"),
    [
        ("string", None, "is gone"),
        ("integer", "number", "was integer, and is now number"),
        ("string", "null|string", "was string, and is now null|string"),
        ("null|string", "null", "was null|string, and is now null"),
        ({"default": 1}, {"default": 2}, "had default 1, and now has 2"),
        ({"max": 9}, {"max": 8}, "had max 9, and now has 8"),
        ({}, {"min": 1}, "had min null, and now has 1"),
        ({"choices": ["a", "b"]}, {"choices": ["a"]}, "has lost from its choices: b"),
        ({"env": ["TREK_DB"]}, {}, "has lost from its env: TREK_DB"),
        (None, {"required": True}, "is now required"),
        (None, "string", None),
        ("number", "integer", None),
        ("null", "string", None),
        ({"min": 1, "max": 9, "required": True}, {"min": 0}, None),
        ({"choices": ["a"]}, {"choices": ["a", "b"], "repeats": True}, None),
    ],
)
def test_what_counts_as_a_loss(then, now, loss):
    surfaces = ({"play": {} if facts is None else {"x": facts}} for facts in (then, now))
    assert list(losses(*surfaces)) == ([f"play: x {loss}"] if loss else [])
