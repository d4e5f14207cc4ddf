"""Starts a command under a supervisor."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


@dataclass(frozen=True)
class Limits:
    """For a command and all that it starts. `processes` counts threads too."""

    memory_mb: int
    processes: int
    cores: float
    file_mb: int
    scratch_mb: int


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    limits: Limits | None = None
    # Where the supervisor marks the time in which the command was at work.
    marker: Path | None = None


def search_path() -> str:
    """With trekctl's own interpreter first, so that `python3 bot.py` finds trekbot."""
    return f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"


def host_environment() -> dict[str, str]:
    """The user's environment, less the way to their arena and database."""
    hidden = ("TREK_SERVER", "TREK_TOKEN", "TREK_CA", "TREK_DB")
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    return {**kept, "PATH": search_path()}


class SupervisedProcess:
    """A running command. It and all that it starts end when `lifeline` closes."""

    def __init__(self, launch: Launch, stdin: int, stdout: int, stderr: int) -> None:
        limits = launch.limits or Limits(0, 0, 0, 0, 0)
        self.lifeline, theirs = socket.socketpair()
        self._report = b""
        with theirs:
            settings = (theirs.fileno(), launch.marker or "")
            meters = (limits.memory_mb, limits.processes, limits.cores)
            words = [*map(str, (_SUPERVISOR, *settings, *meters)), *launch.argv]
            try:
                self._supervisor = subprocess.Popen(
                    [sys.executable, "-I", "-S", *words],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=launch.cwd,
                    env=launch.env,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError:
                self.lifeline.close()
                raise

    @property
    def ending(self) -> str | None:
        """How it ended, such as "exited with code 1", once the supervisor has said so."""
        lines = self._report.split(b"\n")
        return lines[1].decode() if len(lines) > 2 else None

    def listen(self) -> bool:
        """Call when `lifeline` is readable. False once the supervisor is gone."""
        try:
            heard = self.lifeline.recv(1024)
        except ConnectionError:
            return False
        self._report += heard
        return bool(heard)

    def stop(self) -> None:
        with suppress(OSError):
            self.lifeline.shutdown(socket.SHUT_WR)

    def finish(self) -> str:
        """Stops it, waits until nothing of it is left, and says how it ended."""
        self.stop()
        while self.listen():
            pass
        self.lifeline.close()
        self._supervisor.wait()
        if self.ending:
            return self.ending
        # The supervisor itself was killed, which leaves only the bot's process group to go by.
        if group := int(self._report.partition(b"\n")[0] or 0):
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)
        return "was killed"


class OutputTail:
    """The end of a command's output, for error messages."""

    def __init__(self, lines: int) -> None:
        self._lines = lines
        self.text = ""

    def add(self, text: str) -> None:
        room = self._lines * 200
        self.text = (self.text + text[-room:])[-room:]

    def __str__(self) -> str:
        lines = self.text.expandtabs(4).rstrip().splitlines()[-self._lines :]
        if not lines:
            return "It printed nothing."
        return "\n".join(["Its last output:", *(f"  {line}" for line in lines)])
