"""Tells whether two machines have the same trekctl, down to a changed house bot."""

import hashlib
from importlib import import_module
from pathlib import Path


def code_digest() -> str:
    """Of the source on disk, which is what new worker processes load."""
    digest = hashlib.sha256()
    for package in "trek", "trekbot":
        root = Path(import_module(package).__path__[0])
        names = sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py"))
        for name in names:
            if not name.startswith("bots/clients/"):  # starters, which only a wheel keeps here
                digest.update(f"{name}\0{(root / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()[:16]
