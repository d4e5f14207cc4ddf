"""One wording for a number out of range, whether it came from a user or from a log."""

from trek.errors import InputError


def check_range(where: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        given = f", not {value}" if int(value).bit_length() <= 64 else ""
        raise InputError(f"{where}: must be from {low:,} to {high:,}{given}")
