"""One wording for a wrong value, whether it came from a user, a program or a log."""

from numbers import Integral
from os import PathLike
from pathlib import Path

from trek.errors import InputError


def check_range(where: str, value: int, low: int, high: int) -> None:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise InputError(f"{where}: must be a whole number, not {type(value).__name__}")
    if not low <= value <= high:
        given = f", not {value}" if int(value).bit_length() <= 64 else ""
        raise InputError(f"{where}: must be from {low:,} to {high:,}{given}")


def checked_path(where: str, value: str | PathLike[str]) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{where}: must be a path, not {type(value).__name__}")
    if "\0" in str(value):
        raise InputError(f"{where}: a path cannot hold a null character")
    return Path(value)
