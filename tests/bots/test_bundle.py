"""What goes into a submission, and what an archive may not do."""

import gzip
import io
import os
import tarfile

import pytest

from tests.arena.hosting import bot_folder
from trek.bots import archives, bundle
from trek.bots.spec import folder_spec
from trek.bots.submission import packed
from trek.errors import InputError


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
