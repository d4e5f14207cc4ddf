"""A contest's arena and site in processes of their own, on a clock that a test moves on."""

import io
import re
import ssl
import zipfile
from datetime import UTC, datetime
from html import unescape
from http.cookiejar import CookieJar
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import (
    HTTPCookieProcessor,
    HTTPRedirectHandler,
    HTTPSHandler,
    ProxyHandler,
    Request,
    build_opener,
)

import psutil

from tests.arena.hosting import FIRST_LEGAL, PATIENCE, Server, bot_folder, wait_for
from trek.arena import submissions
from trek.bots.spec import folder_spec
from trek.bots.submission import packed
from trek.log.opening import open_to_write

# The arena's timetable then reads the time from a file.
_ON_A_SET_CLOCK = """
import pathlib, sys
from trek.inputs import times
from trekctl.main import main
clock = pathlib.Path(sys.argv.pop(1))
times.now_ms = lambda: int(clock.read_text())
main()
"""
SLOW_CLOCK = "[clock]\nmove_ms = 60_000\nstartup_ms = 60_000\nreveal_ms = 60_000\n"


def moment(text):
    """In milliseconds, from UTC."""
    return round(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() * 1000)


def archive(mark="thinking", toml="", script=FIRST_LEGAL):
    """A bot as a person would zip it."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr("my bot/bot.py", script.replace("MARK", mark))
        file.writestr("my bot/bot.toml", f'run = "python3 -S bot.py"\n{toml}')
    return packed.getvalue()


def store_version(db, entrant, mark, at="2031-04-01T00:00", script=FIRST_LEGAL, toml="", **upload):
    """A good one, stored with no check. It is built when it first plays."""
    folder = bot_folder(db.parent / f"source-{mark}", mark, toml, script)
    spec = folder_spec(folder)
    with open_to_write(db) as database:
        data, terms = packed(spec), submissions.Upload(**upload)
        submissions.add(database, entrant, spec.version, data, moment(at), terms)
        submissions.judge(database, entrant, spec.version, True, f"report of {mark}")
    return spec.version


class ContestServer(Server):
    """It keeps the site's port too, when it is started again."""

    def __init__(self, folder, text, *flags, now="2031-04-01T12:00"):
        self.db, self.file = folder / "trek.db", folder / "contest.toml"
        self.file.write_text(text, encoding="utf-8")
        self._clock = folder / "clock"
        self.set_clock(now)
        program = "-c", _ON_A_SET_CLOCK, self._clock
        super().__init__(self.db, "--contest", self.file, *flags, "--web-port", 0, program=program)

    def set_clock(self, now):
        draft = self._clock.with_suffix(".new")
        draft.write_text(str(moment(now)))
        draft.replace(self._clock)

    def start(self):
        super().start()
        self.url = self.process.stdout.readline().split()[-1].rstrip("/")
        self._command[-1] = self.url.rpartition(":")[2]


def kill_site(server):
    """Returns once the arena has noticed."""
    children = psutil.Process(server.process.pid).children()
    [site] = [child for child in children if "trek.web" in child.cmdline()]
    site.kill()
    wait_for(lambda: "it is started again" in server.log)


class Answer(NamedTuple):
    status: int
    headers: object
    data: bytes

    @property
    def text(self):
        return unescape(self.data.decode(errors="replace"))


class _Stay(HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


class Visitor:
    """Keeps cookies as a browser does, and follows no redirect."""

    def __init__(self, url, ca=None):
        self.url, self.cookies = url, CookieJar()
        tls = [HTTPSHandler(context=ssl.create_default_context(cafile=ca))] if ca else []
        self._opener = build_opener(
            ProxyHandler({}), HTTPCookieProcessor(self.cookies), _Stay, *tls
        )

    def get(self, path, data=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            response = self._opener.open(Request(self.url + path, data, headers), timeout=PATIENCE)
        except HTTPError as error:
            response = error
        with response:
            return Answer(response.status, response.headers, response.read())

    def csrf(self):
        return re.search(r'name="csrf" value="([^"]+)"', self.get("/sign-in").text)[1]

    def post(self, path, archive=None, headers=None, **fields):
        fields = fields if "csrf" in fields else {"csrf": self.csrf(), **fields}
        if archive is None:
            return self.get(path, urlencode(fields).encode(), **headers or {})
        parts = [(f'name="{name}"', str(value).encode()) for name, value in fields.items()]
        parts.append(('name="archive"; filename="bot.zip"', archive))
        body = b"".join(
            f"--cut\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + data + b"\r\n"
            for names, data in parts
        )
        kind = "multipart/form-data; boundary=cut"
        return self.get(path, body + b"--cut--\r\n", content_type=kind, **headers or {})

    def sign_in(self, token):
        assert self.post("/sign-in", token=token).status == 303
        return self
