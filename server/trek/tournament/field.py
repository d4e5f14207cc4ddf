"""A tournament file's bots, as they are found on this machine."""

import glob
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from trek.bots.spec import BotSpec, folder_spec, parse_spec
from trek.errors import InputError, blamed_on
from trek.inputs.text import as_name, printable, quoted
from trek.tournament.file import TournamentFile
from trek.tournament.formats import MAX_BOTS
from trek.tournament.settings import checked_settings
from trek.v1.log_pb2 import Entry, TournamentSettings

# What archivers and Python leave among a class's folders.
_LITTER = ("__MACOSX", "__pycache__")


class LocalBot(NamedTuple):
    spec: BotSpec
    # Why its folder cannot be read, which makes it a broken entry rather than a bad file.
    problem: str | None = None
    # Whether `bot_folders` found it, so that its name is not the file's choice.
    found: bool = False

    @property
    def entry(self) -> Entry:
        return Entry(player=self.spec.player, run=self.spec.text)


def local_field(file: TournamentFile) -> list[LocalBot]:
    """The [[bots]] in order, then the `bot_folders` by path. Nothing is built or started."""
    base = file.path.parent
    field = []
    for number, entry in enumerate(file.settings.entries, 1):
        with blamed_on(f"{file.path}, bots #{number}"):
            field.append(_listed(entry, base))
    seen = {bot.spec.folder for bot in field}
    for pattern in file.bot_folders:
        with blamed_on(f"{file.path}, bot_folders"):
            for text in _matches(pattern, base):
                if (folder := (base / text).resolve()) not in seen:
                    seen.add(folder)
                    field.append(_in_folder(base, text)._replace(found=True))
    return _told_apart(field)


def field_settings(file: TournamentFile, field: Sequence[LocalBot]) -> TournamentSettings:
    """The file's settings with this field entered. Raises InputError if it cannot be played."""
    settings = TournamentSettings()
    settings.CopyFrom(file.settings)
    del settings.entries[:]
    settings.entries.extend(bot.entry for bot in field)
    with blamed_on(file.path):
        return checked_settings(settings)


def _listed(entry: Entry, base: Path) -> LocalBot:
    name = entry.player.name or None
    if not entry.run:
        raise InputError(
            f"{quoted(entry.player.name)} has no run, so it is an arena's entrant; "
            'add a line such as run = "python3 bot.py", or run the tournament with --server'
        )
    try:
        spec = parse_spec(entry.run, base, name)
    except InputError as error:
        if not os.path.isdir(base / entry.run):  # noqa: PTH112 (it may be no path at all)
            raise
        return _unreadable(base, entry.run, name, error)
    if spec.kind == "human":
        raise InputError("`human` can take a seat only in `trekctl play`; name a bot here")
    return LocalBot(spec)


def _matches(pattern: str, base: Path) -> list[str]:
    try:
        paths = glob.iglob(os.path.expanduser(pattern), root_dir=base)  # noqa: PTH111, PTH207
        folders = list(islice(_folders(paths, base), MAX_BOTS + 1))
    except (ValueError, RecursionError):
        folders = []
    if not folders:
        raise InputError(
            f"{quoted(pattern)} matches no folder; write a pattern such as 'submissions/*', "
            "relative to this file"
        )
    if len(folders) > MAX_BOTS:
        raise InputError(f"{quoted(pattern)} matches more than the limit of {MAX_BOTS:,} folders")
    return sorted(folders)


def _folders(paths: Iterator[str], base: Path) -> Iterator[str]:
    for path in map(Path, paths):
        if path.name not in _LITTER and (base / path).is_dir():
            yield str(path)


def _in_folder(base: Path, text: str) -> LocalBot:
    try:
        return LocalBot(folder_spec(base / text, printable(text)))
    except InputError as error:
        return _unreadable(base, text, None, error)


def _unreadable(base: Path, text: str, name: str | None, error: InputError) -> LocalBot:
    folder = (base / text).resolve()
    spec = BotSpec(
        name or as_name(folder.name, keep_end=True), "stdio", printable(text), folder=folder
    )
    return LocalBot(spec, f"bot {quoted(spec.name)}: {error}")


def _told_apart(field: list[LocalBot]) -> list[LocalBot]:
    """Found bots that share a name go by their folders, so that a class need not agree on names."""
    for whole_path in False, True:
        counts = Counter(bot.spec.name for bot in field)
        for index, bot in enumerate(field):
            if bot.found and counts[bot.spec.name] > 1:
                name = as_name(
                    bot.spec.text if whole_path else Path(bot.spec.text).name, keep_end=True
                )
                field[index] = bot._replace(spec=replace(bot.spec, name=name))
    return field
