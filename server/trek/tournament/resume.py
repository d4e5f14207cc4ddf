"""Whether a file still describes the tournament that it began."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from google.protobuf.message import Message

from trek.bots.spec import BotSpec
from trek.errors import InputError, blamed_on
from trek.inputs.text import quoted
from trek.log import secrets
from trek.log.database import Database
from trek.match.setup import run_seed
from trek.tournament.director import game_count
from trek.tournament.field import LocalBot
from trek.tournament.file import TournamentFile
from trek.tournament.state import Tournament
from trek.v1.log_pb2 import TournamentSettings

_MOST_SHOWN = 20


def resumed_field(
    db: Database, tournament: Tournament, file: TournamentFile, field: Sequence[LocalBot]
) -> list[LocalBot]:
    """The field by the tournament's own entries. Raises InputError, naming every change.

    `deals` may have been raised, and a withdrawn bot may have changed or gone.
    """
    paired = _paired(tournament, field)
    changes = [
        *_changed_terms("", tournament.settings, file.settings),
        *_changed_seed(db, tournament, file.seed),
        *_changed_bots(tournament, field, paired),
    ]
    if changes:
        if len(changes) > _MOST_SHOWN:
            changes[_MOST_SHOWN:] = [f"and {len(changes) - _MOST_SHOWN:,} more"]
        raise InputError(
            f"{file.path}: differs from the tournament {quoted(tournament.name)} in {db.path}:\n"
            + "".join(f"  {change}\n" for change in changes)
            + "Only deals may be raised. Undo the rest, withdraw a bot that changed, or give the "
            "file another name = to start a new tournament."
        )
    longer = TournamentSettings()
    longer.CopyFrom(tournament.settings)
    longer.deals = file.settings.deals
    with blamed_on(file.path):
        game_count(longer)
    return [
        LocalBot(BotSpec(name, "stdio", ""), f"bot {quoted(name)} was withdrawn")
        if entry in tournament.withdrawn
        else field[paired[entry]]._replace(spec=replace(field[paired[entry]].spec, name=name))
        for entry, name in enumerate(tournament.names)
    ]


def _paired(tournament: Tournament, field: Sequence[LocalBot]) -> dict[int, int]:
    """Entry -> place in the field. A folder that was found, or withdrawn, may change its name."""
    entries = tournament.settings.entries
    by_name = {name: entry for entry, name in enumerate(tournament.names)}
    by_run = {entry.run: number for number, entry in enumerate(entries)}
    paired: dict[int, int] = {}
    for place, bot in enumerate(field):
        entry = by_name.get(bot.spec.name)
        if bot.found or (entry is None and by_run.get(bot.spec.text) in tournament.withdrawn):
            entry = by_run.get(bot.spec.text, entry)
        if entry is not None:
            paired.setdefault(entry, place)
    return paired


def _changed_terms(prefix: str, old: Message, new: Message) -> Iterator[str]:
    for field in old.DESCRIPTOR.fields:
        key, was, now = field.name, getattr(old, field.name), getattr(new, field.name)
        if was == now or key == "entries" or (key == "deals" and now > was):
            continue
        if key == "options":
            game = was.WhichOneof("game")
            if game == now.WhichOneof("game"):
                yield from _changed_terms("options.", getattr(was, game), getattr(now, game))
        elif key == "clock":
            yield from _changed_terms("clock.", was, now)
        elif isinstance(was, Message):
            yield f"{prefix}{key} has changed"
        else:
            yield f"{prefix}{key} was {_shown(was)} and is now {_shown(now)}"


def _shown(value: object) -> str:
    return quoted(value) if isinstance(value, str) else str(value).lower()


def _changed_seed(db: Database, tournament: Tournament, seed: str | None) -> Iterator[str]:
    if not tournament.opened.seeded:
        if seed is not None:
            yield "seed was left out and is now set"
    elif seed is None:
        yield "seed was set and is now left out"
    elif run_seed(seed) != secrets.tournament_seed(db, tournament.name):
        yield "seed has changed"


def _changed_bots(
    tournament: Tournament, field: Sequence[LocalBot], paired: dict[int, int]
) -> Iterator[str]:
    order = []
    for number, entry in enumerate(tournament.settings.entries):
        name = f"bot {quoted(entry.player.name)}"
        if number in tournament.withdrawn:
            continue
        if number not in paired:
            yield f"{name} is gone"
            continue
        order.append(paired[number])
        spec = field[paired[number]].spec
        if spec.text != entry.run:
            yield f"{name}: run was {quoted(entry.run)} and is now {quoted(spec.text)}"
        elif spec.version != entry.player.version:
            yield f"{name}: its folder {quoted(spec.text)} has changed"
    for place in sorted({*range(len(field))} - {*paired.values()}):
        yield f"bot {quoted(field[place].spec.name)} is new"
    if order != sorted(order):
        yield "the bots are in another order"
