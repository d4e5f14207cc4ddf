"""Folders and archives, as students really hand them in."""

import io
import tarfile
import zipfile

import pytest

from tests.seats.helpers import UNRULY, bot_folder, faults, play
from trek.bots import archives
from trek.bots.runnable import require_command
from trek.bots.spec import folder_spec, parse_spec
from trek.errors import InputError

BOT = {"bot.toml": 'run = "python3 bot.py"', "bot.py": "1", "données/é.txt": "2"}
LITTER = {"__MACOSX/a/bot.toml": "?", "a/._bot.py": "?", ".DS_Store": "", "a/b/.trek/built": ""}


def write(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    elif path.suffix:
        with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
            for name, text in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(text.encode())
                archive.addfile(entry, io.BytesIO(text.encode()))
    else:
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)
    return path


def under(prefix, files):
    return {prefix + name: text for name, text in files.items()}


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("ann", under("a/b/", BOT) | LITTER),
        ("ann.zip", BOT),
        ("ann.zip", under("a/b/", BOT | {"bot.py~": "", "old/bot.toml~": ""}) | LITTER),
        ("ann.zip", {f"a/{name}".replace("/", "\\"): text for name, text in BOT.items()}),
        ("ann.tar.gz", under("./a/", BOT) | {"README": ""}),
        ("ann.TGZ", BOT),
        ("ann.tar", BOT),
    ],
)
def test_each_form_is_the_same_bot(tmp_path, name, files):
    clean = folder_spec(write(tmp_path / "clean", BOT))
    write(tmp_path / name, files)
    spec = parse_spec(name, tmp_path)
    assert (spec.name, spec.version, spec.argv) == ("ann", clean.version, clean.argv)


def test_a_folder_may_hold_just_the_archive(tmp_path):
    (tmp_path / "ann").mkdir()
    packed = folder_spec(write(tmp_path / "ann/hw3.zip", BOT))
    assert folder_spec(tmp_path / "ann").version == packed.version


def test_a_script_saved_on_windows_plays_from_an_archive_and_is_explained_in_a_folder(tmp_path):
    files = {"bot.toml": 'run = "./go.sh"\r\n', "go.sh": f"#!/bin/sh\r\npython3 -S {UNRULY}\r\n"}
    write(tmp_path / "ann.zip", files)
    assert faults(play(tmp_path, "ann.zip", "builtin:random")[0]) == [[], []]
    (write(tmp_path / "ann", files) / "go.sh").chmod(0o755)
    with pytest.raises(InputError, match="Windows line endings"):
        require_command(folder_spec(tmp_path / "ann"))


def test_a_program_from_another_system_is_named_as_such(tmp_path):
    (bot_folder(tmp_path, run="./bot") / "bot").write_bytes(b"\xcf\xfa\xed\xfe")
    with pytest.raises(InputError, match="compiled for macOS"):
        require_command(folder_spec(tmp_path))


def test_default_run_finds_the_folder_that_holds_its_script(tmp_path):
    path = write(tmp_path / "ann.zip", {"report.pdf": "", "hw/src/bot.py": ""})
    spec = folder_spec(path, default_run="grpc:python3 src/bot.py")
    assert (spec.cwd.name, spec.kind, spec.name) == ("hw", "grpc", "ann")
    assert folder_spec(write(tmp_path / "bo", BOT), default_run="x").argv == ("python3", "bot.py")


@pytest.mark.parametrize(
    ("name", "files", "problem"),
    [
        ("a.zip", {"../bot.toml": ""}, "leads outside"),
        ("a.zip", {"..\\bot.toml": ""}, "leads outside"),
        ("a.zip", {"C:\\bot.toml": ""}, "leads outside"),
        ("a.tgz", {"/bot.toml": ""}, "leads outside"),
        ("a.zip", {"zeros": "0" * (2 << 20)}, "when unpacked"),
        ("a.zip", {"x": "", "x/y": ""}, "lies under a file"),
        ("a.zip", under("x/", BOT) | under("y/", BOT), r"2 bots \('x/bot.toml', 'y/bot.toml'"),
        ("a.zip", {"x/bot.toml": "rnu = 1"}, r"^\S*/a\.zip/x/bot\.toml: unknown key 'rnu'"),
        ("a.zip", {"x/bot.toml.txt": ""}, "bot.toml.txt: must be named bot.toml"),
        ("a.zip", {"b.zip": ""}, "an archive in an archive"),
        ("a.zip", {"bot.py": ""}, r"a\.zip: has no bot.toml"),
        ("a.rar", BOT, "pack it as one of those"),
    ],
)
def test_a_refusal_gives_the_real_reason(tmp_path, monkeypatch, name, files, problem):
    monkeypatch.setattr(archives, "MAX_UNPACKED_MB", 1)
    with pytest.raises(InputError, match=problem):
        folder_spec(write(tmp_path / name, files))


def test_a_damaged_or_locked_zip_is_refused(tmp_path):
    data = write(tmp_path / "a.zip", BOT).read_bytes()
    locked = data.replace(b"PK\1\2\x14\3\x14\0\0", b"PK\1\2\x14\3\x14\0\1")
    for content, problem in (data[:-30], "not a sound"), (locked, "password"):
        (tmp_path / "a.zip").write_bytes(content)
        with pytest.raises(InputError, match=problem):
            folder_spec(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["ann", "ann.zip"])
def test_a_sample_further_down_does_not_stand_in_for_the_bot(tmp_path, name):
    path = write(tmp_path / name, under("hw/", {"bot.py": "mine"} | under("examples/a/", BOT)))
    assert folder_spec(path, default_run="python3 bot.py").cwd.name == "hw"


def test_under_default_run_a_refusal_says_what_was_handed_in(tmp_path):
    with pytest.raises(InputError, match="an archive in an archive"):
        folder_spec(write(tmp_path / "a.zip", {"b.zip": ""}), default_run="python3 bot.py")
    path = write(tmp_path / "ann", {"a.txt": "", "main.py": ""})
    with pytest.raises(InputError, match=r"no file 'bot.py' in its folder, which holds 'main.py',"):
        require_command(folder_spec(path, default_run="python3 bot.py"))
