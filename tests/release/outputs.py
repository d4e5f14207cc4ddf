"""What commands print and write for programs to read, found by running each of them."""

from tests.release.fields import columns, fields
from tests.release.running import User, finish, json_lines
from tests.release.sample import BOT, CLOCK

# An arena draws its own seed. One deal gives no intervals, so the types are the same whoever wins.
_FINAL = """
game = "echo-tango"
deals = 1
bots = [{ name = "alice" }, { run = "builtin:random" }]
clock = { move_ms = 60_000 }
"""
_SECTIONS = "standings", "crosstable", "places", "faults", "thinking"


def outputs(sample):
    # The arena is read before it plays, while it holds only the seeded games.
    return (
        _playing(sample)
        | _reading(sample, "")
        | _reading(sample, " --server", *sample.login("staff"))
        | _following(sample)
        | _heard(sample)
    )


def submissions(sample):
    """Apart from the rest, since it needs the sandbox."""
    user, login = sample.user, sample.login("bob")
    return {
        "submit --json": fields([user.json("submit", "folder", *login)]),
        "submit --list --json": fields([user.json("submit", "--list", *login)]),
        **_of_a_submitter(user, login),
    }


def _of_a_submitter(user, login):
    (user.folder / "other").mkdir()
    for file in (each for each in (user.folder / "folder").iterdir() if each.is_file()):
        (user.folder / "other" / file.name).write_bytes(file.read_bytes())
    (user.folder / "other" / "notes.txt").write_text("another version")
    user.call("submit", "other", "--label", "other", "--keep-current", *login)
    challenge = "challenge", "--own", "other", "--no-wait"
    return {
        "challenge --json": fields([user.json(*challenge, *login)]),
        "challenge --list --json": fields([user.json("challenge", "--list", *login)]),
        "source --json": fields([user.json("source", *login)]),
        "source --csv": columns(user.call("source", "--csv", *login)),
    }


def _playing(sample):
    user = sample.user
    (user.folder / "roster.csv").write_text("name\ncarol\n")
    (user.folder / "results.csv").write_text(user.call("games", "--csv"))
    duel = "duel", "--seed", 1, "--workers", 1, "--db", "duel.db"
    (user.folder / "broken").mkdir()
    (user.folder / "broken" / "bot.toml").write_text('run = "python3 -c pass"\n')
    with user.start("check", "broken", "--json") as broken:
        decided = user.json(*duel, "builtin:greedy", "builtin:random", "--elo1", 200)
        undecided = user.json(*duel, "builtin:random", "builtin:random", "--max-games", 8)
        checked = [user.json("check", "builtin:random"), *json_lines(finish(broken, code=1))]
    user.call("new-game", "cards.py")
    user.run("play", "folder quietly", "builtin:random", *CLOCK, "--db", "arguments.db")
    # The cup is over, so these start no bot.
    again = "tournament", "run", "cup.toml"
    return {
        "play --json": fields(sample.played),
        "duel --json": fields([decided, undecided]),
        "check --json": fields(checked),
        "check-game --json": fields(json_lines(user.run("check-game", "cards.py", "--json"))),
        "arguments --json": fields([user.json("arguments", "--db", "arguments.db")]),
        "tournament run --json": fields(sample.standings),
        "tournament run --csv": columns(user.call(*again, "--csv")),
        "tournament run --dry-run --json": fields([user.json(*again, "--dry-run")]),
        "tournament run --dry-run --csv": columns(user.call(*again, "--dry-run", "--csv")),
        "ratings --from --json": fields([user.json("ratings", "--from", "results.csv")]),
        "entrant import": columns(user.call("entrant", "import", "roster.csv")),
    }


def _reading(sample, where, *login):
    user, ids = sample.user, [game["game_id"] for game in sample.played]

    def printed(*lines):
        return fields(value for line in lines for value in json_lines(user.call(*line, *login)))

    found = {}
    for command in "games", "ratings", "tournament list", "tournament report", "rulings":
        words = [*command.split(), *["cup"] * command.endswith("report")]
        found[f"{command} --json"] = printed([*words, "--json"])
        found[f"{command} --csv"] = columns(user.call(*words, "--csv", *login))
    for section in () if login else _SECTIONS:
        sheet = user.call("tournament", "report", "cup", "--section", section, "--csv")
        found[f"tournament report --section {section} --csv"] = columns(sheet)
    graded = "grades", "cup", "--json"
    found["grades --json"] = printed(graded, [*graded, "--roster", "roster.csv"])
    found["grades --csv"] = columns(user.call("grades", "cup", "--csv", *login))
    found["entrant list --json"] = printed(["entrant", "list", "--json"])
    found["entrant list --csv"] = columns(user.call("entrant", "list", "--csv", *login))
    found["key --json"] = printed(["key", "--json"])
    for command in "replay", "logs":
        found[f"{command} --json"] = printed(*([command, each, "--json"] for each in ids))
    found["export"] = printed(*(["export", each] for each in ids))
    seats = map(sample.played[0]["players"].index, ["keeper", "cheat"])
    found["debug --json"] = printed(
        *(["debug", ids[0], "builtin:random", "--seat", seat, "--json"] for seat in seats)
    )
    written = "debug", ids[0], "--seat", 0, "--write-input", "seat.jsonl", "--json"
    found["debug --write-input --json"] = printed(written)
    found["dataset"] = printed(["dataset", "--last", 1], ["dataset", "--tournament", "cup"])
    # A wrong receipt, so that there is a problem to list. The error follows the JSON.
    wrong = user.call("verify", ids[0], "--head", "0" * 16, "--json", *login, code=1)
    verified = user.json("verify", "--tournament", "cup", *login)
    found["verify --json"] = fields([verified, *json_lines(wrong.splitlines()[0])])
    return {subject + where: facts for subject, facts in found.items()}


def _following(sample):
    user, staff = sample.user, sample.login("staff")
    watched = (user.call("watch", game["game_id"], "--json", *staff) for game in sample.played)
    found = {"watch --json": fields(json_lines("".join(watched)))}
    (user.folder / "final.toml").write_text(_FINAL)
    alice = User(user.folder, TREK_RECEIPTS="receipts.txt")
    run, follow = ("tournament", "run", "final.toml"), ("tournament", "follow", "final")
    report = "tournament", "report", "final"
    with alice.start("connect", BOT, "--games", 2, "--json", *sample.login("alice")) as connected:
        found["tournament run --json --server"] = fields([user.json(*run, *staff)])
        results = json_lines(finish(connected))
    return found | {
        "tournament run --csv --server": columns(user.call(*run, "--csv", *staff)),
        "tournament follow --json": fields([user.json(*follow, *staff)]),
        "tournament follow --csv": columns(user.call(*follow, "--csv", *staff)),
        "contest --json": fields([user.json("contest", *staff)]),
        "contest STAGE --json": fields([user.json("contest", "final", *staff)]),
        "tournament report --json, of an arena's": fields([user.json(*report, *staff)]),
        "rules --json": fields([user.json("rules", *staff)]),
        "status --json": fields([user.json("status", *staff)]),
        "connect --json": fields(results),
        "the receipts file": _receipt((user.folder / "receipts.txt").read_text(), results[0]),
    }


def _receipt(text, result):
    words = text.splitlines()[0].split(" ")
    known = (name for name in ("game_id", "head") if result.get(name) in words)
    return {name: {"column": words.index(result[name]) + 1} for name in known}


def _heard(sample):
    lines = json_lines((sample.user.folder / "heard.jsonl").read_text())
    return {
        f"the {kind} line to a bot": fields(line for line in lines if line["type"] == kind)
        for kind in sorted({line["type"] for line in lines})
    }
