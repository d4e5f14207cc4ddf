"""Runs trekctl as a user does: only through its command line."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from trekctl.main import trekctl

# No child process lives longer than this.
LIMIT_SECONDS = 120
# With no ladder, an arena plays only what a test starts or resumes.
SERVE = "serve", "--port", 0, "--no-ladder", "--drain", 0


class User:
    """Works in one folder, which is also its home, and has no TREK_ variables but `env`."""

    def __init__(self, folder, **env):
        self.folder = folder
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TREK_", "XDG_"))}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = inherited | {"PATH": path, "HOME": str(folder)} | env

    def call(self, *args, code=0):
        """In this process, which saves half a second. Not for commands that start programs."""
        with chdir(self.folder), mock.patch.dict(os.environ, self.env, clear=True):
            done = CliRunner().invoke(trekctl, list(map(str, args)), catch_exceptions=False)
        assert done.exit_code == code, f"{_line(args)}\n{done.output}"
        return done.stdout if code == 0 else done.output

    def json(self, *args):
        return json.loads(self.call(*args, "--json"))

    def games(self, *args):
        return json_lines(self.call("games", *args, "--json"))

    def run(self, *args, code=0):
        with self.start(*args) as child:
            return finish(child, code)

    @contextmanager
    def start(self, *args):
        with subprocess.Popen(
            ["trekctl", *map(str, args)],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as child:
            limit = threading.Timer(LIMIT_SECONDS, child.kill)
            limit.start()
            try:
                yield child
            finally:
                child.terminate()
                child.wait()
                limit.cancel()

    @contextmanager
    def arena(self, *args):
        """Yields its address."""
        with self.start(*SERVE, *args) as child:
            yield address_of(child)


def address_of(server):
    for line in server.stdout:
        if address := re.search(r"127\.0\.0\.1:\d+", line):
            return address[0]
    raise AssertionError(f"{_line(server.args[1:])}\n{server.stderr.read()}")


def finish(child, code=0):
    out, err = child.communicate()
    assert child.returncode == code, f"{_line(child.args[1:])}\n{out}{err}"
    return out


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def _line(args):
    return f"`trekctl {' '.join(map(str, args))}` failed:"
