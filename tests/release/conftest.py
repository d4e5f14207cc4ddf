import shutil
from pathlib import Path

import pytest

from tests.release.running import User

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def stored(tmp_path):
    """Gives a user a copy of one folder of format 1."""

    def user_of(name):
        shutil.copytree(FORMAT_1 / name, tmp_path, dirs_exist_ok=True)
        return User(tmp_path)

    return user_of
