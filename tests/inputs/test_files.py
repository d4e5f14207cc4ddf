import pytest

from trek.errors import InputError
from trek.inputs.files import read_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text",
    [
        "",
        "name,team_id\n€uro,0\n",
        "Müller/\n*.o\n",
        "name\nŠimon\nO\u2019Brien\n",
        '# coding: cp1252\nname = "é"\n',
    ],
)
def test_short_files_are_not_garbled(tmp_path, text, encoding):
    (tmp_path / "file").write_text(text, encoding=encoding)
    assert read_text(tmp_path / "file", 1000) == text


@pytest.mark.parametrize("text", ["李\n", "name\n🦁\n", "# ═══════════ ☃☃☃ ═══\n", "אריה\n"])
def test_utf_8_in_any_script(tmp_path, text):
    (tmp_path / "file").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "file", 1000) == text


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\0",
        "name\nZoë\n".encode() + "José\n".encode("cp1252"),
        "name\n".encode("utf-8-sig") + "José\n".encode("cp1252"),
        b"name\nab\0cd\n\n",
        "name\nあ、\n".encode("shift_jis"),
    ],
    ids=["a picture", "two encodings", "a mark and then another", "a null", "Shift-JIS"],
)
def test_what_is_damaged_or_not_text_is_refused(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "file", 1000)
