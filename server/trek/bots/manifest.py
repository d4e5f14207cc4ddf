"""A bot folder's source and its version, which nothing that the bot builds or writes may change.

Most output is known by its name. The rest is known by when it was written: a file that appears
while the bot or its build is at work is theirs, and one that they rewrite counts as it was before.
Code is the exception, because people edit it while their bot plays.
"""

import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pathspec import GitIgnoreSpec

from trek.bots.folder import BOT_FILE, STATE_FOLDER, WorkPeriod, save, state_folder, work_periods
from trek.errors import InputError
from trek.inputs.files import MEGABYTE, read_text
from trek.inputs.text import normal_name
from trek.log.database import is_database

MAX_SOURCE_FILES = 20_000
MAX_SOURCE_BYTES = 2048 * MEGABYTE
VERSION_LENGTH = 16

# Hidden files, editors' leavings, build output, dependencies and logs.
_NEVER_SOURCE = """
    .* *~ __pycache__/ node_modules/ *.egg-info/ /target/ /vendor/ /venv/
    *.pyc *.o *.class *.tsbuildinfo a.out package-lock.json Cargo.lock go.sum
    *.log nohup.out
"""
_CODE = re.compile(
    r"\.(py|pyx|[cm]?[jt]sx?|go|rs|java|kt|scala|[ch]|cc|[ch]pp|cxx|cs|rb|sh|pl|php|lua|hs|ml|jl"
    r"|zig|nim|swift|r|toml)$|(^|/)(Makefile|CMakeLists\.txt)$",
    re.IGNORECASE,
)


class _Seen(NamedTuple):
    """A file at the last look. The digest is what it counts as: empty if it is not source."""

    stamp: str
    digest: str


def source_files(folder: Path) -> list[Path]:
    """The files that make up the version, relative to the folder and in order."""
    return [Path(name) for name in _digests(folder)]


def folder_version(folder: Path) -> str:
    lines = sorted(f"{normal_name(name)}\0{digest}\n" for name, digest in _digests(folder).items())
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()[:VERSION_LENGTH]


def _digests(folder: Path) -> dict[str, str]:
    record = folder / STATE_FOLDER / "source.json"
    with ExitStack() as stack:
        with suppress(OSError):  # a folder that cannot be written needs no state folder
            stack.enter_context(FileLock(state_folder(folder) / "source.lock"))
        began = time.time_ns()
        before, worked = _recall(record), work_periods(folder)
        try:
            now = _look(folder, before, worked)
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
        with suppress(OSError):
            if now != before:
                save(record, json.dumps(now))
            for period in worked:
                if period.end < began:
                    period.marker.unlink()
    return {name: seen.digest for name, seen in sorted(now.items()) if seen.digest}


def _recall(record: Path) -> dict[str, _Seen]:
    try:
        return {name: _Seen(*seen) for name, seen in json.loads(record.read_text()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _look(folder: Path, before: dict[str, _Seen], worked: Sequence[WorkPeriod]) -> dict[str, _Seen]:
    now: dict[str, _Seen] = {}
    count = size = 0
    for name, status in _walk(folder):
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        at_work = {
            period.work for period in worked if period.start < status.st_ctime_ns <= period.end
        }
        digest = _standing_digest(name, stamp, before.get(name), at_work)
        if digest != "":
            count, size = count + 1, size + status.st_size
        if count > MAX_SOURCE_FILES or size > MAX_SOURCE_BYTES:
            raise InputError(
                f"{folder}: more than {MAX_SOURCE_FILES:,} files or "
                f"{MAX_SOURCE_BYTES // MEGABYTE:,} MB of source; name the rest in a .gitignore"
            )
        with suppress(FileNotFoundError):
            now[name] = _Seen(stamp, _hash(folder / name) if digest is None else digest)
    return now


def _standing_digest(name: str, stamp: str, seen: _Seen | None, at_work: set[str]) -> str | None:
    """What a file counts as whatever it holds now, or None if it must be read."""
    if seen and seen.stamp == stamp:
        return seen.digest
    if _CODE.search(name):
        return "" if "build" in at_work and not (seen and seen.digest) else None
    if at_work:
        return seen.digest if seen else ""
    return "" if seen and not seen.digest else None


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Regular files that no rule leaves out. A link is followed only to a file of code."""
    never = GitIgnoreSpec.from_lines(_NEVER_SOURCE.split())
    waiting: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    while waiting:
        prefix, rules = waiting.pop()
        ignore_file = folder / prefix / ".gitignore"
        if ignore_file.is_file() and not ignore_file.is_symlink():
            rules = [(prefix, _ignore_rules(ignore_file)), *rules]
        for path in sorted((folder / prefix).iterdir()):
            try:
                status = path.lstat()
                if stat.S_ISLNK(status.st_mode) and _CODE.search(os.path.realpath(path)):
                    status = path.stat()
            except OSError:  # a broken link, or a file that has just gone
                continue
            name = prefix + path.name + ("/" if stat.S_ISDIR(status.st_mode) else "")
            if name != BOT_FILE and (never.match_file(name) or _ignored(name, rules)):
                continue
            if stat.S_ISREG(status.st_mode) and not is_database(path):
                yield name, status
            elif name.endswith("/") and not path.is_symlink():
                waiting.append((name, rules))


def _ignore_rules(path: Path) -> GitIgnoreSpec:
    rules = GitIgnoreSpec([])
    for line in read_text(path, MEGABYTE).splitlines():
        with suppress(ValueError, re.error):  # git also skips a pattern that makes no sense
            rules += GitIgnoreSpec.from_lines([line])
    return rules


def _ignored(name: str, rules: Sequence[tuple[str, GitIgnoreSpec]]) -> bool:
    """The nearest .gitignore with something to say decides."""
    verdicts = (spec.check_file(name.removeprefix(prefix)).include for prefix, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
