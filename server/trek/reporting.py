"""How long work reports to its caller. Nothing in this package prints."""

from collections.abc import Callable

# Hears a line for the user, such as "Building mybot...".
Notify = Callable[[str], object]
# Hears how much is done, and of how much.
Progress = Callable[[int, int], object]


def ignore(*reported: object) -> None:
    pass
