"""The bot folders that are this user's own work, and whose `vendor` may run outside the sandbox.

They are remembered outside the folders, where nothing that is handed in can claim to be one.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path


def remember(folder: Path) -> None:
    with suppress(OSError):
        _marker(folder).parent.mkdir(parents=True, exist_ok=True)
        _marker(folder).touch()


def is_own(folder: Path) -> bool:
    return os.path.exists(_marker(folder))  # noqa: PTH110 (the home may not be readable)


def _marker(folder: Path) -> Path:
    name = hashlib.sha256(os.fsencode(f"{folder.stat().st_ino} {folder.resolve()}")).hexdigest()
    return user_config_path("trekctl") / "own-folders" / name[:32]
