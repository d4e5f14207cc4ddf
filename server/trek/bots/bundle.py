"""A bot folder as one archive. Nothing in an archive is trusted until `unpack` has passed it."""

import gzip
import io
import os
import shutil
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from trek.bots.folder import BOT_FILE, STATE_FOLDER
from trek.bots.manifest import folder_version
from trek.errors import InputError
from trek.inputs.files import MEGABYTE
from trek.inputs.text import quoted

MAX_PACKED_MB = 32
MAX_UNPACKED_MB = 256
MAX_FILES = 20_000
MAX_DEPTH = 40

SOURCE, DEPENDENCIES = "source", "dependencies"

_MAX_HEADER_BYTES = 8192
_MEND = "name what the bot does not need in a .gitignore"


def pack(folder: Path, source: Iterable[Path], dependencies: Iterable[Path]) -> bytes:
    """The same files give the same bytes. Paths are relative; links in the source are followed."""
    packed, room = io.BytesIO(), _SizeLimit()
    with (
        gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w") as tar,
    ):
        for part, names in (SOURCE, source), (DEPENDENCIES, dependencies):
            for name in sorted(names):
                path, entry = folder / name, tarfile.TarInfo(f"{part}/{name}")
                if part == DEPENDENCIES and path.is_symlink():
                    _check_link(folder, name)
                    entry.type, entry.linkname = tarfile.SYMTYPE, str(path.readlink())
                    room.take(0)
                    tar.addfile(entry)
                    continue
                status = path.stat()
                entry.size, entry.mode = status.st_size, _mode(status.st_mode)
                room.take(entry.size)
                with path.open("rb") as file:
                    tar.addfile(entry, file)
                check_packed(packed.tell())
    check_packed(packed.tell())
    return packed.getvalue()


def check_packed(size: int) -> None:
    if size > MAX_PACKED_MB * MEGABYTE:
        raise InputError(f"the submission is over {MAX_PACKED_MB} MB when packed; {_MEND}")


def unpack(data: bytes, folder: Path) -> str:
    """Fills an empty folder, and returns its version. Raises InputError or OSError."""
    check_packed(len(data))
    try:
        names = _checked_names(data)
        _write(data, folder, names, source=True)
        if not (folder / BOT_FILE).is_file():
            raise InputError(f"the submission has no {SOURCE}/{BOT_FILE}")
        version = folder_version(folder)
        links = _write(data, folder, names, source=False)
        # Links come last, so that nothing is ever written through one.
        for name, target in links.items():
            (folder / name).symlink_to(target)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError):
        raise InputError("the submission is not a sound gzipped tar archive") from None
    for name in links:
        _check_link(folder, name)
    return version


class _SizeLimit:
    def __init__(self) -> None:
        self._files = self._bytes = 0

    def take(self, size: int) -> None:
        self._files, self._bytes = self._files + 1, self._bytes + size
        if self._files > MAX_FILES or self._bytes > MAX_UNPACKED_MB * MEGABYTE:
            raise InputError(
                f"the submission has more than {MAX_FILES:,} files and folders, or is over "
                f"{MAX_UNPACKED_MB} MB when unpacked; {_MEND}"
            )


class _BoundedReader(gzip.GzipFile):
    """tarfile would read headers of any length into memory, and keep them."""

    allowed = _MAX_HEADER_BYTES

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= self.allowed:
            raise tarfile.ReadError
        self.allowed -= size
        return super().read(size)


def _entries(data: bytes) -> Iterator[tuple[tarfile.TarInfo, IO[bytes] | None]]:
    """Each with its content, if it is a plain file."""
    with _BoundedReader(fileobj=io.BytesIO(data)) as zipped, tarfile.TarFile(fileobj=zipped) as tar:
        while entry := tar.next():
            if sum(map(len, [*tar.pax_headers, *tar.pax_headers.values()])) > 200:
                raise tarfile.ReadError  # these would be copied into every later entry
            zipped.allowed = entry.size
            yield entry, tar.extractfile(entry) if entry.isreg() else None
            zipped.allowed = _MAX_HEADER_BYTES


def _checked_names(data: bytes) -> list[Path | None]:
    """Where each entry goes; None for a folder, which is made only when something lies in it."""
    room = _SizeLimit()
    names: list[Path | None] = []
    files: set[Path] = set()
    folders = {Path()}
    for entry, _ in _entries(data):
        shown = f"the submission's entry {quoted(entry.name)}"
        path = PurePosixPath(entry.name)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{shown} leads outside the bot's folder")
        if entry.size < 0 or len(entry.linkname) > 1024 or len(os.fsencode(entry.name)) > 1024:
            raise tarfile.ReadError
        room.take(entry.size)
        if entry.isdir():
            names.append(None)
            continue
        if not (entry.isreg() or (entry.issym() and entry.linkname)) or entry.issparse():
            raise InputError(f"{shown} is neither a plain file nor a symbolic link")
        if len(path.parts) < 2 or path.parts[0] not in (SOURCE, DEPENDENCIES):
            raise InputError(f"{shown} is under neither {SOURCE}/ nor {DEPENDENCIES}/")
        name = Path(*path.parts[1:])
        if len(name.parts) > MAX_DEPTH or any(len(os.fsencode(p)) > 255 for p in name.parts):
            raise InputError(f"{shown} has too long a name, or lies too deep")
        if STATE_FOLDER in name.parts:
            raise InputError(f"{shown} is in {STATE_FOLDER}/, which is trekctl's own")
        if name in files or name in folders or not files.isdisjoint(name.parents):
            raise InputError(f"{shown} comes twice, or lies under a file or a link")
        for _folder in set(name.parents) - folders:
            room.take(0)
        files.add(name)
        folders.update(name.parents)
        names.append(name)
    return names


def _write(data: bytes, folder: Path, names: list[Path | None], source: bool) -> dict[Path, str]:
    """Writes the source, or else the other files. Returns the links, which it does not make."""
    links = {}
    for (entry, content), name in zip(_entries(data), names, strict=True):
        if name is None:
            continue
        # A stranger's ignore patterns are never run.
        counts = PurePosixPath(entry.name).parts[0] == SOURCE and name.name != ".gitignore"
        if (counts and content is not None) != source:
            continue
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            links[name] = entry.linkname
        else:
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(_mode(entry.mode))
    return links


def _mode(given: int) -> int:
    return 0o755 if given & 0o100 else 0o644


def _check_link(folder: Path, name: Path) -> None:
    target = (folder / name).readlink()
    by_name = Path(os.path.normpath(name.parent / target))
    try:
        inside = Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve())
    except RecursionError:
        inside = False
    if target.is_absolute() or ".." in by_name.parts or not inside:
        raise InputError(
            f"the link {quoted(str(name))} leads outside the bot's folder; put a copy in its place"
        )
