import pytest

from trek.errors import InputError
from trek.tournament.file import read_tournament


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = \u201ccup\u201d", "left double quotation mark"),
        ('name =\u00a0"cup"', "no-break space"),
        ("name = cup", "'name = cup'"),
        ("move_ms = 3", "belongs under a line that says [clock]"),
    ],
)
def test_a_common_slip_is_named(tmp_path, text, cause):
    (tmp_path / "cup.toml").write_text(text + "\n", encoding="utf-8")
    with pytest.raises(InputError) as caught:
        read_tournament(tmp_path / "cup.toml")
    assert cause in str(caught.value)
