"""The viewer's addresses."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware

from trek.web.guard import Guard


def create_app(db_path: Path, loopback: bool = True) -> Starlette:
    return Starlette(middleware=[Middleware(Guard, loopback=loopback)])
