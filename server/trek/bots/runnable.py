"""Says why a bot's command cannot start, before anything is started."""

import os
import platform
import shutil
from collections.abc import Sequence
from pathlib import Path

from trek.bots.programs import compiled_for, first_line
from trek.bots.spec import BotSpec
from trek.games.house import HOUSE_BOTS
from trek.inputs.text import quoted
from trek.process.launch import search_path
from trek.table.seat import BrokenBot, MissingToolchain

_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".sh": "sh", ".jar": "java -jar"}
# A command that needs one of these is spelt right: it is the machine that lacks something.
_TOOLCHAINS = """
    cargo cc clang clang++ cmake c++ dotnet g++ gcc go gradle java javac make mvn node npm npx perl
    php ruby rustc
"""


def require_command(spec: BotSpec, sandbox: bool = False) -> None:
    require_runnable(spec.argv, spec.cwd, sandbox, f"bot {quoted(spec.name)}")


def require_runnable(argv: Sequence[str], cwd: Path, sandbox: bool, subject: str) -> None:
    """Raises BrokenBot, with a sentence that begins with `subject`."""
    if sandbox:
        from trek.bots.toolchains import toolchains

        path = toolchains().search_path
    else:
        path = search_path()
    program = argv[0]
    if program in _TOOLCHAINS.split() and not shutil.which(program, path=path):
        where = "this machine's sandbox" if sandbox else "this machine"
        raise MissingToolchain(
            f"{subject} cannot start: {where} has no command {quoted(program)}; install it, and "
            "put it on trekctl's PATH"
        )
    if problem := why_unrunnable(program, cwd, path) or _saved_on_windows(argv, cwd):
        raise BrokenBot(f"{subject} cannot start: {problem}")


def why_unrunnable(program: str, cwd: Path, path: str | None = None) -> str | None:
    """What is wrong with a command's first word, and the mend."""
    local, shown = cwd / program, quoted(program)
    system = platform.system().replace("Darwin", "macOS")
    if "/" in program and (made_for := compiled_for(local)) not in (None, system):
        return f"{shown} was compiled for {made_for}; remove it, and have `build` make it here"
    if shutil.which(local if "/" in program else program, path=path):
        return None
    if os.path.isfile(local):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        if interpreter := _INTERPRETERS.get(local.suffix):
            return f"{shown} is not a program; write {quoted(f'{interpreter} {program}')}"
        if not os.access(local, os.X_OK):
            return f"{shown} is not executable; run chmod +x on it, or name its interpreter"
        return f"{shown} is not on the PATH; write {quoted(f'./{program}')}"
    if program in HOUSE_BOTS:
        return f"there is no command {shown}; did you mean builtin:{program}?"
    if program == "py":
        return f"there is no command {shown} outside Windows; write python3"
    if "=" in program:
        return f"there is no command {shown}; to set a variable, begin with `env`"
    if "/" in program:
        return f"there is no file {shown} in {cwd}; check the path, or build it first"
    return f"there is no command or bot folder {shown}; check the spelling, or install it"


def _saved_on_windows(argv: Sequence[str], cwd: Path) -> str | None:
    line = first_line(cwd / argv[0]) if "/" in argv[0] else b""
    if line.startswith(b"#!") and line.endswith(b"\r\n"):
        return f"{quoted(argv[0])} has Windows line endings; save it with LF endings"
    return None
