"""The routes of the viewer and of an arena's site, found by asking them. Add each new one here."""

import json
import re
import time
from contextlib import closing
from http.client import HTTPConnection

from tests.release.fields import fields
from tests.release.running import LIMIT_SECONDS, json_lines

ADDRESSES = """
    / /tournaments /tournaments?page=2 /tournament?name=cup /tournament?name=none
    /ladder /ratings /ratings?game=echo-tango
    /bot?name=folder /bot?name=folder&tournament=cup /bot?name=none
    /games /games?bot=keeper /games?game=echo-tango /games?tournament=cup /games?origin=play
    /games?status=running /games?bot=keeper&result=lost /games?bot=keeper&version=none
    /games?bot=folder&opponent=keeper /games?fault=any /games?page=2
    /crosstable?tournament=cup /faults?name=folder /round?tournament=cup /rules/echo-tango
    /rulings?tournament=cup /games?status=void
    /game/ID /game/PREFIX /game/last /game/none /game/ID/frames /game/ID/frames?from=1 /game/ID/log
    /watch /watch?tournament=cup /static/icon.svg
"""
# As a visitor finds them.
SITE_ADDRESSES = """
    / /health /metrics /sign-in /sign-up /me /source /feedback /organiser /organiser/grades
"""


def routes(sample):
    return {
        "the viewer": _answers(sample, sample.viewer, ADDRESSES),
        "an arena's site": _answers(sample, sample.site, SITE_ADDRESSES),
    }


def _answers(sample, server, addresses):
    game_id = sample.played[0]["game_id"]
    found = {}
    for address in addresses.split():
        path = address.replace("ID", game_id).replace("PREFIX", game_id[:8])
        response, body = _get(server, path)
        facts = {"status": response.status, "type": response.getheader("content-type", "")}
        facts["type"] = facts["type"].partition(";")[0]
        # A filter that is ignored still answers 200.
        if address.startswith("/games?"):
            facts["games"] = len(set(re.findall(r'href="/game/(\w+)', body)))
        if address == "/metrics":
            facts["metrics"] = re.findall(r"^# TYPE (.*)", body, re.MULTILINE)
        if facts["type"] == "application/json":
            # What lies deeper is for the viewer's own scripts, which ship with it.
            top = fields([json.loads(body)]).items()
            facts["fields"] = [f"{at} {kind}" for at, kind in top if re.fullmatch(r"\.\w+", at)]
        if facts["type"] == "application/jsonl":
            facts["is_the_export"] = json_lines(body) == json_lines(
                sample.user.call("export", game_id)
            )
        found[f"GET {address}"] = facts
    return found


def _get(server, path):
    """Waits out the 202 that a page gives until the first ratings are fitted."""
    deadline = time.monotonic() + LIMIT_SECONDS
    while True:
        with closing(HTTPConnection(server, timeout=LIMIT_SECONDS)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read().decode()
        if response.status != 202 or time.monotonic() > deadline:
            return response, body
        time.sleep(0.02)
