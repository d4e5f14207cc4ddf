"""trekctl's files in a bot's folder. `.trek/` remembers its last build and what that made."""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from trek.errors import InputError

BOT_FILE = "bot.toml"
STATE_FOLDER = ".trek"

_ARCHIVES = (".zip", ".tar.gz", ".tgz", ".tar", ".rar", ".7z", ".tar.bz2", ".tar.xz")

Work = Literal["run", "build"]


class WorkPeriod(NamedTuple):
    """A span, in nanoseconds, in which a bot or its build was at work in the folder.

    It is an empty file: the name gives the start, and the supervisor moves its time to the end.
    """

    work: str
    start: int
    end: int
    marker: Path


def archive_suffix(name: str) -> str:
    """Empty unless it is named like an archive, of a kind that trekctl reads or not."""
    return next((suffix for suffix in _ARCHIVES if name.lower().endswith(suffix)), "")


def state_folder(folder: Path) -> Path:
    """Makes it if need be. Raises OSError in a folder that cannot be written."""
    state = folder / STATE_FOLDER
    if state.is_symlink():
        raise InputError(f"{state}: is a link; remove it")
    if not state.is_dir():
        state.mkdir(exist_ok=True)
        (state / ".gitignore").write_text("*\n")
    return state


def save(path: Path, text: str) -> None:
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    draft.write_text(text, "utf-8", newline="\n")
    draft.replace(path)


def new_marker(folder: Path, work: Work) -> Path:
    """Where a supervisor is to mark a period that starts now. The suffix is release 1.0's."""
    return folder / STATE_FOLDER / f"{work}-{time.time_ns()}.shift"


def work_periods(folder: Path) -> list[WorkPeriod]:
    found = []
    for marker in (folder / STATE_FOLDER).glob("*.shift"):
        work, _, start = marker.stem.partition("-")
        with suppress(OSError, ValueError):
            found.append(WorkPeriod(work, int(start), marker.stat().st_mtime_ns, marker))
    return found
