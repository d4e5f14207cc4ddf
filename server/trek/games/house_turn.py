"""What a house bot reads of a turn."""

from collections.abc import Sequence
from typing import Protocol

from trek.v1.game_pb2 import Event, View


class HouseTurn(Protocol):
    """The protocol's `Turn` is one. So is a table's `Question`, which costs less to make."""

    @property
    def step(self) -> int: ...

    @property
    def legal(self) -> Sequence[str]: ...

    @property
    def view(self) -> View: ...

    @property
    def events(self) -> Sequence[Event]: ...

    @property
    def first_event(self) -> int: ...
