"""A login that release 1.0 saved is still found, and the environment still overrides it."""

import json
import shutil
from pathlib import Path

import pytest

from tests.release.running import User

ARENA = Path(__file__).parents[1] / "fixtures" / "format-1" / "arena"
TOKENS = json.loads((ARENA / "tokens.json").read_text())
SAVED = (ARENA / "login.json").read_text()


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arena")
    shutil.copy(ARENA / "trek.db", folder)
    with User(folder).arena("--private") as address:
        yield address


def save(config, address, text=SAVED):
    """Alice's file as the release wrote it, but for the port."""
    path = config / "trekctl" / "login.json"
    path.parent.mkdir(mode=0o700, parents=True)
    path.touch(mode=0o600)
    path.write_text(text.replace(json.loads(SAVED)["server"], address))


def submitters(user):
    """An entrant is shown only its own submissions, and only alice has one."""
    return [each["entrant"] for each in user.json("submit", "--list")]


def test_it_is_found_under_home(arena, tmp_path):
    save(tmp_path / ".config", arena)
    assert submitters(User(tmp_path)) == ["alice"]
    assert '"finals"' in User(tmp_path).call("tournament", "list", "--json", "--server")


def test_it_is_found_under_xdg_config_home(arena, tmp_path):
    save(tmp_path / "elsewhere", arena)
    assert submitters(User(tmp_path, XDG_CONFIG_HOME=str(tmp_path / "elsewhere"))) == ["alice"]


def test_trek_token_overrides_it(arena, tmp_path):
    save(tmp_path / ".config", arena)
    assert submitters(User(tmp_path, TREK_TOKEN=TOKENS["bob"])) == []


def test_trek_server_and_trek_token_stand_in_for_it(arena, tmp_path):
    assert submitters(User(tmp_path, TREK_SERVER=arena, TREK_TOKEN=TOKENS["alice"])) == ["alice"]


def test_its_certificate_is_looked_for_unless_trek_ca_names_another(arena, tmp_path):
    save(tmp_path / ".config", arena, SAVED.replace("null", '"saved.pem"'))
    assert "saved.pem" in User(tmp_path).call("submit", "--list", code=2)
    assert "other.pem" in User(tmp_path, TREK_CA="other.pem").call("submit", "--list", code=2)
