import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import click

from trek.arena.submissions import CHECKING, FAILED
from trek.bots.spec import folder_spec
from trek.bots.submission import packed
from trek.client.calls import Client
from trek.client.login import Login, arena_options
from trek.errors import InputError, TrekError
from trek.log.wire import CHUNK_BYTES, UPLOAD_SECONDS
from trek.v1.arena_pb2 import ListSubmissionsRequest, Submission, SubmitRequest
from trekctl.options import json_option
from trekctl.output import note, say, say_json, say_table

_POLL_SECONDS = 0.25


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False, metavar="DIR")
@click.option("--list", "listing", is_flag=True, help="Only list your submissions.")
@click.option("--wait/--no-wait", default=True, help="Wait for the verdict, as is the default.")
@arena_options
@json_option
def submit(folder: Path | None, listing: bool, wait: bool, login: Login, as_json: bool) -> None:
    """Upload a bot folder to an arena.

    Runs the folder's `vendor` command, then sends its source and dependencies. The arena builds
    and checks it in a sandbox with no network. Exits 1, with the report, if it fails; your last
    good version then plays on.

    \b
    Examples:
      trekctl submit mybot
      trekctl submit --list
    """
    if listing == (folder is not None):
        raise InputError("name a bot's folder to submit, or use --list")
    with Client(login) as client:
        if folder is None:
            _say_list(list(_submissions(client, 0)), as_json)
            return
        submission = _upload(client, folder)
        if wait and submission.status == CHECKING:
            note(f"Stored version {submission.version}. The arena is building and checking it...")
        while wait and submission.status == CHECKING:
            time.sleep(_POLL_SECONDS)
            before = submission.number - 1
            submission = client.insist(lambda: next(_submissions(client, before)))  # noqa: B023
    if as_json:
        say_json(_as_json(submission))
    if submission.status == FAILED:
        raise TrekError(f"version {submission.version} failed:\n{submission.report}")
    if not as_json:
        for line in submission.report.splitlines():
            note(line)
        state = "is being checked" if submission.status == CHECKING else "is good, and now plays"
        say(f"Version {submission.version} of {submission.entrant} {state}.")


def _upload(client: Client, folder: Path) -> Submission:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; name one with a bot.toml")
    spec = folder_spec(folder)
    caller = client.caller()
    if not caller.name or caller.organiser:
        raise InputError("submitting needs an entrant's token; use --token or `trekctl login`")
    if caller.no_submissions:
        raise InputError(
            f"{client.server} takes no submissions: {caller.no_submissions}; use `trekctl connect`"
        )
    data = packed(spec)
    starts = range(0, len(data), CHUNK_BYTES)
    chunks = (SubmitRequest(chunk=data[start : start + CHUNK_BYTES]) for start in starts)
    stored = client.call(client.stub.Submit, chunks, 2 * UPLOAD_SECONDS)
    if stored.kept_earlier:
        note(
            "This version is already stored, and keeps the dependencies that it came with. "
            "To send new ones, change any source file."
        )
    return stored.submission


def _submissions(client: Client, after: int) -> Iterator[Submission]:
    request = ListSubmissionsRequest(after=after)
    while page := client.call(client.stub.ListSubmissions, request).submissions:
        yield from page
        request.after = page[-1].number


def _as_json(submission: Submission) -> dict[str, object]:
    return {field.name: getattr(submission, field.name) for field in Submission.DESCRIPTOR.fields}


def _say_list(submissions: list[Submission], as_json: bool) -> None:
    if as_json:
        say_json([_as_json(each) for each in submissions])
    elif not submissions:
        note("No submissions yet.")
    else:
        say_table(
            ["Entrant", "Version", "Sent (UTC)", "Status", "Report"], map(_cells, submissions)
        )


def _cells(each: Submission) -> list[str]:
    sent = f"{datetime.fromtimestamp(each.time_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}"
    return [each.entrant, each.version, sent, each.status, each.report.partition("\n")[0][:80]]
