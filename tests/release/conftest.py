import shutil
from pathlib import Path

import pytest

from tests.release.running import User

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def stored(tmp_path):
    """Gives a user a copy of one folder of a log format's fixtures."""

    def user_of(name, log_format=1):
        shutil.copytree(FIXTURES / f"format-{log_format}" / name, tmp_path, dirs_exist_ok=True)
        return User(tmp_path)

    return user_of
