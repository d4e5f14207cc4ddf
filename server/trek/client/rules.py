"""Fetches an arena's rules files. Nothing here runs or trusts one."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from trek.client.calls import Client
from trek.errors import InputError, TrekError, suggest
from trek.inputs.files import write_new
from trek.inputs.text import keyword, quoted
from trek.match.chain import unchain
from trek.match.replay import opening
from trek.v1 import arena_pb2 as pb
from trek.v1.log_pb2 import LogEvent


@dataclass(frozen=True)
class ArenaRules:
    """`digest` is None for a game that comes with trekctl."""

    game: str
    digest: str | None
    library: str | None

    @property
    def origin(self) -> str:
        if self.library:
            return f"from the library {self.library}"
        return f"a file with the SHA-256 {self.digest[:16]}..." if self.digest else "built in"


@dataclass(frozen=True)
class SavedRules:
    game: str
    digest: str
    path: str


def listed(client: Client) -> list[ArenaRules]:
    found = client.call(client.stub.ListRules, pb.ListRulesRequest()).rules
    return [ArenaRules(e.game, e.rules_digest.hex() or None, e.library or None) for e in found]


def download(client: Client, game: str | None, path: Path | None) -> SavedRules:
    """`game` is a name, a played game's id, or None for the arena's first file."""
    rules, game_id = _meant(client, game)
    if rules.library or not rules.digest:
        raise InputError(f"{rules.game} has no file to download: its rules are {rules.origin}")
    request = pb.GetRulesRequest(rules_digest=bytes.fromhex(rules.digest), game_id=game_id)
    source = client.call(client.stub.GetRules, request).source
    if sha256(source.encode()).hexdigest() != rules.digest:
        raise TrekError("the arena sent other rules than it names; nothing was saved")
    # The arena chooses the name, and so must not choose the folder.
    path = path or Path("".join(c if c.isalnum() else "_" for c in rules.game[:40]) + ".py")
    if not (path.is_file() and path.read_bytes() == source.encode()):
        write_new(path, source)
    return SavedRules(rules.game, rules.digest, str(path))


def _meant(client: Client, game: str | None) -> tuple[ArenaRules, str]:
    offered = listed(client)
    if game is None:
        return min(offered, key=lambda each: bool(each.library or not each.digest)), ""
    for rules in offered:
        if keyword(rules.game) == keyword(game):
            return rules, ""
    try:
        game_id = client.find(game).game.game_id
    except InputError:
        hint = suggest(game, dict.fromkeys(each.game for each in offered))
        raise InputError(
            f"the arena has no game with the name or id {quoted(game)}; {hint}"
        ) from None
    started = opening(unchain(client.links(game_id)[:1], LogEvent))
    outside = started.options.outside
    digest = outside.rules_digest.hex() or None
    return ArenaRules(started.game, digest, outside.library or None), game_id
