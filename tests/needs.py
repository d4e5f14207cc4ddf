"""Skips tests whose tools are missing, except in CI, where a skip would hide a failure."""

import os
import shutil

import pytest

from trek.bots import sandbox
from trek.errors import InputError


def skip_or_fail(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI may not skip")
    pytest.skip(reason)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            skip_or_fail(f"{program} is not installed")


def need_sandbox():
    try:
        sandbox.require()
    except InputError as error:
        skip_or_fail(str(error))
