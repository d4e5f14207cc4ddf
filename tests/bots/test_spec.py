import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.seats.helpers import bot_folder
from trek.bots.spec import BotSpec, distinct_names, parse_spec
from trek.errors import InputError
from trek.inputs.text import checked_name


@pytest.mark.parametrize(
    ("text", "name", "kind", "argv"),
    [
        ("builtin:greedy", "greedy", "house", ("greedy",)),
        ("g=Builtin:Random", "g", "house", ("random",)),
        ("human", "human", "human", ()),
        ("python3 b.py --depth=3", "b", "stdio", ("python3", "b.py", "--depth=3")),
        ("獅=python3 -u 'my bot.py'", "獅", "stdio", ("python3", "-u", "my bot.py")),
        ("grpc:node dist/ann.js", "ann", "grpc", ("node", "dist/ann.js")),
        ("./a=b", "a=b", "stdio", ("./a=b",)),
        ("java -cp build Ann", "Ann", "stdio", ("java", "-cp", "build", "Ann")),
        ("sh -c 'a && b > c'", "sh", "stdio", ("sh", "-c", "a && b > c")),
    ],
)
def test_specs(tmp_path, text, name, kind, argv):
    spec = parse_spec(text, tmp_path)
    assert (spec.name, spec.kind, spec.argv) == (name, kind, argv)
    assert pickle.loads(pickle.dumps(spec)) == spec


def test_a_folder_is_named_by_prefix_then_file_then_folder(tmp_path):
    bot_folder(tmp_path / "my bot", run="./go", protocol="gRPC")
    bot_folder(tmp_path / "other", run="./go", name="Ann")
    spec = parse_spec("my bot", tmp_path)
    assert (spec.name, spec.kind, spec.cwd) == ("my bot", "grpc", tmp_path / "my bot")
    assert spec.player.version == spec.version and len(spec.version) == 16
    assert parse_spec(".", tmp_path / "my bot").name == "my bot"
    assert parse_spec("other/bot.toml", tmp_path).name == "Ann"
    assert parse_spec("x=other", tmp_path).name == "x"
    assert parse_spec("x=other", tmp_path, name="y").name == "y"


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("", "is empty"),
        ("a=", "is empty"),
        ("grpc:", "is empty"),
        ("builtin:gredy", "did you mean 'greedy'"),
        ("python3 'a.py", "open quote"),
        ("make && ./bot", "sh -c 'make && ./bot'"),
        ("./bot 2>log", "sh -c"),
        ("x" * 65 + "=human", "1 to 64"),
        (".", "has no bot.toml"),
    ],
)
def test_bad_specs(tmp_path, text, mend):
    with pytest.raises(InputError, match=mend):
        parse_spec(text, tmp_path)


@pytest.mark.parametrize(
    ("toml", "mend"),
    [
        ("", "run: is missing"),
        ('run = ["a"]', "run: should be one string"),
        ('run = "a"\nbiuld = "b"', "did you mean 'build'"),
        ('run = "a"\nbuild = "b; c"', "build: commands run without a shell"),
        ('run = "a"\nprotocol = "http"', "protocol: should be 'stdio' or 'grpc'"),
        ('run = "a"\nname = "\\u001b"', "name: bot name"),
    ],
)
def test_bad_bot_files(tmp_path, toml, mend):
    (tmp_path / "bot.toml").write_text(toml)
    with pytest.raises(InputError, match=f"bot.toml.*{mend}"):
        parse_spec(".", tmp_path)


def test_repeats_get_suffixes_that_nobody_else_has():
    specs = [BotSpec(name, "house", "") for name in ("a", "a", "a-2", "a", "x" * 64, "x" * 64)]
    names = [spec.name for spec in distinct_names(specs)]
    assert names == ["a", "a-3", "a-2", "a-4", "x" * 64, "x" * 62 + "-2"]


@given(st.text() | st.text("ab=:/~ '\"\\\0&."))
def test_any_text_is_a_spec_or_a_clear_error(tmp_path_factory, text):
    try:
        spec = parse_spec(text, tmp_path_factory.getbasetemp() / "nowhere")
    except InputError:
        return
    assert checked_name(spec.name) == spec.name
