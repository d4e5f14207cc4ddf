"""Writes a rules file to start from."""

import re
from pathlib import Path

from trek.errors import InputError
from trek.inputs.files import write_new


def write_template(path: Path, taken: list[str]) -> None:
    """The game is named after the file, unless that name is `taken` or has no plain letters."""
    from anyascii import anyascii

    if path.suffix != ".py":
        raise InputError(f"{path}: a game is a Python file; end its name with .py")
    words = re.findall("[a-z0-9]+", anyascii(path.stem).lower()[:36])
    if not words or words[0][0].isdigit() or "-".join(words) in taken:
        words = ["my", *(words or ["game"])]
    # Of the classes that a name could give, these alone would clash or not compile.
    kind = "".join(map(str.title, words))
    kind += "Game" * (kind in ("Any", "Events", "State", "None", "True", "False"))
    text = Path(__file__).with_suffix(".py.in").read_text(encoding="utf-8")
    write_new(path, text.replace("NAME", "-".join(words)).replace("CLASS", kind))
