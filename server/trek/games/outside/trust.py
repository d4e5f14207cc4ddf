"""The rules files that this user has named, kept by digest. No log, database or server adds one."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from trek.games.outside.spec import digest_of


def folder() -> Path:
    from platformdirs import user_config_path

    return Path(os.environ.get("TREK_RULES") or user_config_path("trekctl") / "rules").absolute()


def path_of(digest: bytes) -> Path:
    return folder() / f"{digest.hex()}.py"


def recall(digest: bytes) -> str | None:
    try:
        source = path_of(digest).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return None
    return source if digest_of(source) == digest else None


def remember(source: str) -> None:
    """Where nothing can be written, the file must simply be named again."""
    if recall(digest := digest_of(source)) is None:
        with suppress(OSError):
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, draft = tempfile.mkstemp(dir=folder())
            with os.fdopen(handle, "wb") as file:
                file.write(source.encode())
            Path(draft).replace(path_of(digest))
