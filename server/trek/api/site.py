"""Serves the site beside a running arena."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from trek.arena.server import ListenConfig, Serving
from trek.log import secrets
from trek.web.arena_link import ArenaLink
from trek.web.server import serve
from trekbot.channel import parse_address


@asynccontextmanager
async def serving_site(served: Serving, listen: ListenConfig, port: int) -> AsyncIterator[str]:
    """Gives its address. Raises InputError if it cannot listen."""
    store, certificate = served.arena.store, served.certificate
    link = ArenaLink(
        server=served.site_address,
        secret=served.site_secret,
        cookie_key=(await store.write(secrets.cookie_key)).hex(),
        title=served.arena.contest.title,
        private=listen.private,
        port=int(served.address.rpartition(":")[2]),
        insecure=not listen.cert and not parse_address(served.address).local,
        cert=certificate.chain if certificate else None,
        key=certificate.key if certificate else None,
    )
    async with serve(store.path, listen.host.strip("[]"), port, link) as url:
        yield url
