import platformdirs
import pytest
from platformdirs.macos import MacOS

from trek.client import login
from trek.errors import InputError


def test_a_saved_token_goes_to_its_own_server_only(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with pytest.raises(InputError, match="trekctl login"):
        login.resolve(None, None, None)
    saved = login.Login("127.0.0.1:1", "secret", "ca.pem")
    path = login.save(saved)
    assert login.resolve(None, None, None) == login.resolve("127.0.0.1:1", None, None) == saved
    assert login.resolve("127.0.0.1:2", None, None) == login.Login("127.0.0.1:2")
    path.write_text('{"server": 5}')
    with pytest.raises(InputError, match="damaged"):
        login.resolve(None, None, None)


def test_a_login_in_dot_config_is_found_on_a_system_that_saves_elsewhere(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    old, new = login.Login("127.0.0.1:1", "old"), login.Login("127.0.0.1:2", "new")
    assert login.save(old) == tmp_path / ".config/trekctl/login.json"
    monkeypatch.setattr(platformdirs, "PlatformDirs", MacOS)
    assert login.saved() == old
    assert login.save(new) == tmp_path / "Library/Application Support/trekctl/login.json"
    assert login.saved() == new
