"""Says why a bot's command cannot start, before anything is started."""

import os
import shutil
from pathlib import Path

from trek.bots.spec import BotSpec
from trek.games.house import HOUSE_BOTS
from trek.inputs.text import quoted
from trek.process.launch import search_path
from trek.table.seat import BrokenBot

_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".sh": "sh", ".jar": "java -jar"}


def require_command(spec: BotSpec) -> None:
    if problem := why_unrunnable(spec.argv[0], spec.cwd):
        raise BrokenBot(f"bot {quoted(spec.name)} cannot start: {problem}")


def why_unrunnable(program: str, cwd: Path) -> str | None:
    """What is wrong with a command's first word, and the mend."""
    local = cwd / program
    if shutil.which(local if "/" in program else program, path=search_path()):
        return None
    shown = quoted(program)
    if os.path.isfile(local):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        if interpreter := _INTERPRETERS.get(local.suffix):
            return f"{shown} is not a program; write {quoted(f'{interpreter} {program}')}"
        if not os.access(local, os.X_OK):
            return f"{shown} is not executable; run chmod +x on it, or name its interpreter"
        return f"{shown} is not on the PATH; write {quoted(f'./{program}')}"
    if program in HOUSE_BOTS:
        return f"there is no command {shown}; did you mean builtin:{program}?"
    if "=" in program:
        return f"there is no command {shown}; to set a variable, begin with `env`"
    if "/" in program:
        return f"there is no file {shown} in {cwd}; check the path, or build it first"
    return f"there is no command or bot folder {shown}; check the spelling, or install it"
