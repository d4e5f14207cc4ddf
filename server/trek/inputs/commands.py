"""Commands as users write them: split as a shell splits words, and run without one."""

import re
import shlex

from trek.inputs.text import quoted

MAX_COMMAND_LENGTH = 10_000

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_OPERATOR = re.compile(r"&&|\|\||(?<!\S)(?:[|&<]|\d?>>?)|;(?!\S)")


def split_command(text: str) -> tuple[str, ...]:
    """Raises ValueError with the end of a sentence that says what to mend."""
    if len(text) > MAX_COMMAND_LENGTH:
        raise ValueError(f"the command is longer than {MAX_COMMAND_LENGTH:,} characters")
    if "\0" in text:
        raise ValueError("the command holds a null character; remove it")
    try:
        words = shlex.split(text)
    except ValueError:
        raise ValueError("the command has an open quote or a stray backslash; close it") from None
    if not words or not words[0]:
        raise ValueError("the command is empty; write one such as `python3 bot.py`")
    if operator := _OPERATOR.search(_QUOTED.sub("_", text)):
        raise ValueError(
            f"commands run without a shell, so {quoted(operator[0])} means nothing; "
            f"write: sh -c {shlex.quote(text.strip())}"
        )
    return tuple(words)
