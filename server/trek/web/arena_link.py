"""What an arena tells the process that serves its site."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ArenaLink:
    # The arena's HOST:PORT for the site alone: on loopback, with no TLS.
    server: str
    # By this the arena believes the site about a visitor's address.
    secret: str = field(repr=False)
    # In hex. It is kept in the database, so that logins outlast a restart.
    cookie_key: str = field(repr=False)
    title: str
    private: bool
    # The port that entrants' own commands call, and whether they must say that it has no TLS.
    port: int
    insecure: bool
    # As PEM text, since the files may be gone or half renewed when the site is started again.
    cert: str | None
    key: str | None = field(repr=False)
