"""What goes into a submission, and what an archive may not do."""

import gzip
import io
import os
import tarfile
import zipfile
from dataclasses import replace

import pytest

from tests.arena.hosting import bot_folder
from tests.needs import need
from trek.bots import archives, bundle, sandbox
from trek.bots.build import build, run_to_end
from trek.bots.spec import folder_spec
from trek.bots.starters import copy_starter
from trek.bots.submission import as_submitted, packed
from trek.errors import InputError
from trek.process.launch import OutputTail


def entry(name, kind=tarfile.REGTYPE, link="", data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size = kind, link, len(data)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, io.BytesIO(data)


def link(name, target):
    return entry(f"dependencies/{name}", tarfile.SYMTYPE, target)


def archive(*entries):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for info, content in (entry("source/bot.toml", data=b'run = "true"'), *entries):
            tar.addfile(info, content)
    return data.getvalue()


@pytest.fixture
def target(tmp_path):
    (tmp_path / "a/b/target").mkdir(parents=True)
    return tmp_path / "a/b/target"


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ([entry("source/../../escaped")], "leads outside"),
        ([entry("/source/escaped")], "leads outside"),
        ([link("up", "..")], "leads outside"),
        ([link("up", "/")], "leads outside"),
        ([link("x/here", ".."), link("up", "x/here/..")], "leads outside"),
        ([link("up", ".."), entry("source/up/escaped")], "under a file or a link"),
        ([entry("source/up/escaped"), link("up", "..")], "comes twice"),
        ([entry("dependencies/bot.toml")], "comes twice"),
        ([entry("source/hard", tarfile.LNKTYPE, "../escaped")], "neither a plain file"),
        ([entry("source/pipe", tarfile.FIFOTYPE)], "neither a plain file"),
        ([entry("source/.trek/built")], "trekctl's own"),
        ([entry("elsewhere/file")], "under neither"),
        ([entry("source/" + "d/" * 50 + "file")], "too deep"),
        ([entry("source/" + "n" * 300)], "too long"),
        ([entry("source/x", pax_headers={"comment": "x" * (2 << 20)})], "not a sound"),
        ([link("odd", "\xe9\0")], "not a sound"),
        ([entry("source/zeros", data=bytes(2 << 20))], "when unpacked"),
        ([entry(f"source/{n}/file") for n in range(60)], "files and folders"),
    ],
)
def test_a_bad_archive_is_refused(entries, problem, target, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_MB", 1)
    monkeypatch.setattr(archives, "MAX_FILES", 100)
    with pytest.raises(InputError, match=problem):
        bundle.unpack(archive(*entries), target)
    outside = {path for path in tmp_path.rglob("*") if not path.is_relative_to(target)}
    assert outside == {tmp_path / "a", tmp_path / "a/b"}


@pytest.mark.parametrize(
    "data",
    [b"", b"PK\3\4", gzip.compress(b"text" * 500), archive()[:60]],
    ids=["empty", "zip", "no tar", "cut short"],
)
def test_what_is_no_archive_is_refused(data, target):
    with pytest.raises(InputError, match="not a sound"):
        bundle.unpack(data, target)


def test_a_file_keeps_no_special_permission(target):
    bundle.unpack(archive(entry("source/run", mode=0o6777)), target)
    assert (target / "run").stat().st_mode & 0o7777 == 0o755


def test_a_submission_holds_source_and_dependencies_and_keeps_its_version(tmp_path, target):
    fetch = (
        "mkdir -p libs vendor/x; test -e libs/a.py || echo 1 > libs/a.py; echo 2 > vendor/x/.sum"
    )
    folder = bot_folder(tmp_path / "bot", toml=f"vendor = \"sh -c '{fetch}'\"")
    (folder / ".gitignore").write_text("notes.txt\n")
    for name in ".env", "notes.txt", "run.log", "go.sum", "book.txt":
        (folder / name).write_text(name)
    (folder / "latest.txt").symlink_to("book.txt")
    first = packed(folder_spec(folder))
    assert packed(folder_spec(folder)) == first
    assert bundle.unpack(first, target) == folder_spec(folder).version
    held = {str(path.relative_to(target)) for path in target.rglob("*") if path.is_file()}
    assert {name for name in held if not name.startswith(".trek")} == {
        *("bot.py", "bot.toml", "book.txt", "latest.txt"),
        *("go.sum", "libs/a.py", "vendor/x/.sum"),
    }


def test_the_client_refuses_a_link_outside_and_too_large_a_folder(tmp_path, monkeypatch):
    folder = bot_folder(tmp_path / "bot")
    (tmp_path / "secret.txt").write_text("mine")
    (folder / "data.txt").symlink_to("../secret.txt")
    with pytest.raises(InputError, match=r"'data\.txt' leads outside"):
        packed(folder_spec(folder))
    (folder / "data.txt").unlink()
    (folder / "weights.bin").write_bytes(os.urandom(2 << 20))
    monkeypatch.setattr(archives, "MAX_PACKED_MB", 1)
    with pytest.raises(InputError, match="over 1 MB when packed"):
        packed(folder_spec(folder))


def test_what_is_sent_and_what_is_left_out_are_named(tmp_path):
    folder = bot_folder(tmp_path / "bot", toml="exclude = 'notes.md'")
    (folder / ".gitignore").write_text("*.npz\ndata/")
    sizes = {"net.npz": 3000, "data/a": 9, "data/b": 9, ".env": 2, "notes.md": 1, "vendor/a": 1}
    for name, size in (sizes | {"bot.py~": 1, ".git/HEAD": 1}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(bytes(size))
    told = []
    packed(folder_spec(folder), told.append)
    assert told[:3] == [
        "Source, 2 files of 1 KB: bot.py, bot.toml",
        "Dependencies, 1 file of 1 KB: vendor/",
        "Left out, 5 files of 3 KB: net.npz (in .gitignore), data/ (in .gitignore), "
        ".env (hidden), notes.md (excluded)",
    ]


def test_an_included_file_counts_in_the_arenas_version_too(tmp_path, target):
    folder = bot_folder(tmp_path / "bot", toml="include = 'a.log'")
    (folder / "a.log").write_text("an opening book")
    assert bundle.unpack(packed(folder_spec(folder)), target) == folder_spec(folder).version
    assert (target / "a.log").exists()


def test_the_source_is_built_whatever_an_earlier_build_left(tmp_path):
    need("make")
    rules = "bot: bot.in table\n\tcat bot.in table > bot\ntable: table.in\n\tcp table.in table\n"
    files = {"Makefile": rules, "table": "old", "table.in": "2", "bot.in": "1", "bot": "old"}
    folder = tmp_path / "bot"
    folder.mkdir()
    (folder / "bot.toml").write_text('run = "sh bot"\nbuild = "make"')
    for number, (name, text) in enumerate(files.items(), 1):
        (folder / name).write_text(text)
        os.utime(folder / name, (number, number))
    spec = as_submitted(folder_spec(folder))
    build(spec)
    assert (spec.cwd / "bot").read_text() == "12"


def test_check_in_the_sandbox_plays_what_would_be_sent(trekctl, tmp_path, sandboxed):
    folder = bot_folder(tmp_path / "bot", toml="vendor = 'touch ../fetched'")
    (folder / "bot.py").write_text("open('net.npz')")
    (folder / "net.npz").touch()
    (folder / ".gitignore").write_text("*.npz")
    done = trekctl("check", "bot", "--sandbox", code=1)
    assert "net.npz (in .gitignore)" in done.stderr and "FileNotFoundError" in done.stdout
    assert "add --vendor" in done.stderr and not (tmp_path / "fetched").exists()


def test_a_strangers_vendor_command_runs_in_the_sandbox(tmp_path, sandboxed):
    fetch = f"vendor = \"sh -c 'touch got; touch {tmp_path}/escaped; true'\""
    spec = folder_spec(bot_folder(tmp_path / "bot", toml=fetch))
    for trusted, escapes in (False, False), (True, True), (False, True):
        (tmp_path / "escaped").unlink(missing_ok=True)
        assert (as_submitted(spec, trusted=trusted).cwd / "got").exists()
        assert (tmp_path / "escaped").exists() == escapes


def test_the_python_starter_brings_its_requirements(tmp_path, monkeypatch, sandboxed):
    with zipfile.ZipFile(tmp_path / "dice-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("dice.py", "print('rolled')")
        wheel.writestr(
            "dice-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: dice\nVersion: 1.0"
        )
        wheel.writestr("dice-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        wheel.writestr("dice-1.0.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    copy_starter("python", tmp_path / "bot")
    (tmp_path / "bot/vendor").mkdir()
    (tmp_path / "bot/vendor/mine.py").touch()
    (tmp_path / "bot/requirements.txt").write_text("dice\r\n", encoding="utf-16")
    spec = as_submitted(folder_spec(tmp_path / "bot"))
    tail = OutputTail(9)
    run_to_end(sandbox.for_bot(replace(spec, argv=("python3", "-m", "dice")), {}), tail, 120)
    assert tail.text == "rolled\n"
    assert (spec.cwd / "vendor/mine.py").exists()


def test_the_python_starter_keeps_what_is_in_vendor(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    copy_starter("python", tmp_path / "bot")
    (tmp_path / "bot/vendor/fetched").mkdir(parents=True)
    kept = [tmp_path / "bot/vendor" / name for name in ("mine.py", "fetched/dice.py")]
    for path in kept:
        path.touch()
    (tmp_path / "bot/requirements.txt").write_text("dice")
    with pytest.raises(InputError, match="Only wheels are fetched"):
        packed(folder_spec(tmp_path / "bot"))
    assert [path.exists() for path in kept] == [True, True]
    (tmp_path / "bot/requirements.txt").unlink()
    packed(folder_spec(tmp_path / "bot"))
    assert [path.exists() for path in kept] == [True, False]


@pytest.mark.parametrize(
    ("rule", "times"),
    [("table: bot.sh", {"table": 1, "bot.sh": 2}), ("bot.sh: table", {"table": 1, "bot.sh": 1})],
)
def test_the_script_that_is_run_may_be_a_source_or_a_product(tmp_path, rule, times):
    need("make")
    product, source = rule.split(": ")
    (tmp_path / "bot.toml").write_text('run = "sh bot.sh"\nbuild = "make"')
    (tmp_path / "Makefile").write_text(f"{rule}\n\tcp $< $@\n")
    for name, time in times.items():
        (tmp_path / name).write_text("new" if name == source else "old")
        os.utime(tmp_path / name, (time, time))
    spec = as_submitted(folder_spec(tmp_path))
    build(spec)
    assert (spec.cwd / product).read_text() == "new"


def test_a_hard_link_is_a_copy_and_counts_toward_the_limit(target, tmp_path, monkeypatch):
    first = entry("source/a", data=b"1" * 600_000)
    data = archive(first, entry("source/b", tarfile.LNKTYPE, "source/a"))
    bundle.unpack(data, target)
    assert (target / "b").read_bytes() == (target / "a").read_bytes()
    assert (target / "b").stat().st_nlink == 1
    monkeypatch.setattr(archives, "MAX_UNPACKED_MB", 1)
    with pytest.raises(InputError, match="when unpacked"):
        bundle.unpack(data, tmp_path / "again")


def test_an_include_is_reported_as_it_takes_effect(tmp_path):
    (tmp_path / "bot.toml").write_text('run = "x"\ninclude = ["*.npz", "wieghts.bin"]')
    (tmp_path / ".gitignore").write_text("models/")
    (tmp_path / "models").mkdir()
    for name in "w.npz", "notes.txt":
        (tmp_path / "models" / name).touch()
    told = []
    packed(folder_spec(tmp_path), told.append)
    assert told[1].endswith(": models/notes.txt (in .gitignore)")
    assert told[3:] == ["Its bot.toml includes 'wieghts.bin', which matches no file."]
