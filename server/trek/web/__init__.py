"""The viewer: pages read from a database, which it never changes and which need not exist yet.

`create_app` gives the ASGI app. `serve` runs it beside other work:

    async with serve(db_path, "127.0.0.1", 8080) as url:
        ...
"""

from trek.web.app import create_app
from trek.web.server import DEFAULT_PORT, serve

__all__ = ["DEFAULT_PORT", "create_app", "serve"]
