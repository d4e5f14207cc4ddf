"""Reads text files as people really save them."""

from math import inf
from pathlib import Path

from trek.errors import InputError

MEGABYTE = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text with plain newlines, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // MEGABYTE} MB")
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    fits = [
        name for each in matches if "\0" not in str(each) for name in each.could_be_from_charset
    ]
    if not fits:
        raise InputError(f"{path}: not a text file in a known encoding; save it as UTF-8")
    # The library's own first choice garbles one short UTF-8 file in twenty.
    text = data.decode(min(fits, key=lambda name: (name != "utf_8", name != "cp1252")))
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
