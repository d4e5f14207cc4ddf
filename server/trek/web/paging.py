"""One page of a longer list, which knows how much is left out and where the rest is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

T = TypeVar("T")
PageLink = Callable[[int], str | None]

# So many pages on either side of this one get a link, as do the first and the last.
_NEIGHBOURS = 2


def page_count(items: int, size: int) -> int:
    return max(1, -(-items // size))


@dataclass(frozen=True)
class Page:
    # How many items come before it.
    start: int
    size: int
    total: int
    # From a page's number, which counts from 1.
    link: PageLink

    @classmethod
    def numbered(cls, number: int, size: int, total: int, link: PageLink) -> Self:
        """That page, or the nearest."""
        return cls((max(1, min(number, page_count(total, size))) - 1) * size, size, total, link)

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)

    @property
    def last(self) -> int:
        return page_count(self.total, self.size)

    @property
    def number(self) -> int:
        return min(-(-self.start // self.size) + 1, self.last)

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.start : self.end]

    def numbers(self) -> list[int | None]:
        """The pages to offer, with None for a gap."""
        near = range(max(self.number - _NEIGHBOURS, 1), min(self.number + _NEIGHBOURS, self.last))
        offered: list[int | None] = []
        previous = 0
        for number in sorted({1, *near, near.stop, self.last}):
            if number > previous + 1:
                offered.append(previous + 1 if number == previous + 2 else None)
            offered.append(number)
            previous = number
        return offered
