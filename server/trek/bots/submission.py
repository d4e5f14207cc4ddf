"""Chooses what a submission holds: the folder's source, and the dependencies that it fetched."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from trek.bots.build import vendor
from trek.bots.bundle import pack
from trek.bots.folder import STATE_FOLDER, save
from trek.bots.manifest import source_files
from trek.bots.spec import BotSpec
from trek.log.database import is_database
from trek.reporting import Notify, ignore

# Left out of a version, though a build needs them.
_DEPENDENCY_FOLDERS = ("vendor", "node_modules", ".cargo")
_LOCK_FILES = ("package-lock.json", "Cargo.lock", "go.sum")
_NEVER_SENT = (STATE_FOLDER, ".git", "__pycache__")


def packed(spec: BotSpec, notify: Notify = ignore) -> bytes:
    """Runs the folder's `vendor` command first."""
    folder = spec.cwd
    fetched = _fetch(spec, notify)
    source = set(source_files(folder))
    dependencies = set()
    for name, _ in _entries(folder):
        if (
            name.parts[0] in _DEPENDENCY_FOLDERS
            or (name.name in _LOCK_FILES and any(each.parent == name.parent for each in source))
            or str(name) in fetched
        ):
            dependencies.add(name)
    for place in {name.parent for name in source}:
        for path in (folder / place).iterdir():
            name = place / path.name
            if path.is_symlink() and name not in source and not path.name.startswith("."):
                # One that leads outside is then refused, rather than quietly left out.
                dependencies.add(name)
    return pack(folder, source, dependencies - source)


def _fetch(spec: BotSpec, notify: Notify) -> set[str]:
    """The files that `vendor` has written, now or at an earlier submission."""
    if not spec.vendor:
        return set()
    notify(f"Fetching the dependencies of {spec.name}...")
    before = dict(_entries(spec.cwd))
    vendor(spec)
    now = dict(_entries(spec.cwd))
    fetched = {str(name) for name, stamp in now.items() if before.get(name) != stamp}
    record = spec.cwd / STATE_FOLDER / "vendored.json"
    with suppress(OSError, ValueError, TypeError):
        fetched.update(name for name in json.loads(record.read_text()) if Path(name) in now)
    save(record, json.dumps(sorted(fetched)))
    return fetched


def _entries(folder: Path) -> Iterator[tuple[Path, int]]:
    """Every file and link that could be sent, with the time of its last change."""
    for root, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NEVER_SENT]
        for path in (Path(root, name) for name in files + folders):
            if path.is_symlink() or (path.is_file() and not is_database(path)):
                yield path.relative_to(folder), path.lstat().st_ctime_ns
