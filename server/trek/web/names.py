"""Finds a name as people type it, and keeps long names apart when they are cut short."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from unicodedata import category

from anyascii import anyascii

from trek.inputs.text import normal_name, printable

# So many letters of a name show in the narrowest place that holds one.
_ALWAYS_SHOWN = 5
# So many letters of the word round a difference stay with it, on either side.
_CONTEXT = 3
# An ellipsis would save nothing on so few letters.
_TOO_FEW = 3


class Names:
    def __init__(self, names: Iterable[str] = ()) -> None:
        self.all = sorted(set(names))
        self._pieces: dict[str, list[str]] = {}

    def matching(self, typed: str, partly: bool = True) -> list[str]:
        """The name itself; else those like it but for case; else but for accents and marks too.

        With `partly`, failing these, those that hold each of its words: whole, or else in part.
        """
        name = normal_name(typed)
        if name in self.all:
            return [name]
        if alike := [each for each in self.all if each.casefold() == name.casefold()]:
            return alike
        words = _words(name)
        if not words:
            return [each for each in self.all if partly and name and name in each]
        plain = {each: _words(each) for each in self.all}
        tests: list[Callable[[list[str]], bool]] = [
            lambda own: "".join(own) == "".join(words),
            lambda own: partly and all(word in own for word in words),
            lambda own: partly and all(word in "".join(own) for word in words),
        ]
        found = ([each for each in self.all if test(plain[each])] for test in tests)
        return next(filter(None, found), [])

    def pieces(self, name: str) -> list[str]:
        """The name, fit to show: whole, or in pieces of which all but the last but one may be cut.

        That one is its last difference from names with the same start. If another name has the same
        last difference, an earlier piece begins where the two part.
        """
        if name not in self._pieces:
            cuts = [0]
            if last := self._last_difference(name):
                start, end = last
                if any(fork < start for fork in _forks(self.all, name)):
                    twins = self._by_last_difference.get(name[start:end], [])
                    earlier = {_around(name, fork)[0] for fork in _forks(twins, name)}
                    cuts += sorted(cut for cut in earlier if 0 < cut < start)
                cuts += start, end
            ends = [*cuts[1:], len(name)]
            self._pieces[name] = [printable(name[a:b]) for a, b in zip(cuts, ends, strict=True)]
        return self._pieces[name]

    def _last_difference(self, name: str) -> tuple[int, int] | None:
        """Its start and end. It takes in the one before if next to nothing lies between them."""
        spans = (_around(name, fork) for fork in _forks(self.all, name))
        last, before = next(spans, None), next(spans, None)
        if last and before and last[0] <= before[1] + _TOO_FEW:
            return before[0], last[1]
        return last

    @cached_property
    def _by_last_difference(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.all:
            if last := self._last_difference(name):
                found[name[slice(*last)]].append(name)
        return found


def _forks(names: list[str], name: str) -> Iterator[int]:
    """Each place where another of these sorted names first differs from it, the last first."""
    low, high = bisect_left(names, name), bisect_right(names, name)
    while len(name) > 2 * _ALWAYS_SHOWN and (
        neighbours := names[max(low - 1, 0) : low] + names[high : high + 1]
    ):
        shared = max(_shared_start(name, other) for other in neighbours)
        if shared < _ALWAYS_SHOWN:
            return
        yield shared
        low = bisect_left(names, name[:shared])
        high = bisect_right(names, name[:shared], key=lambda other: other[:shared])


def _shared_start(name: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(name, other, strict=False)) if a != b)
    return next(differing, min(len(name), len(other)))


@lru_cache(maxsize=8192)
def _words(name: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in anyascii(name).lower()).split()


def _around(name: str, fork: int) -> tuple[int, int]:
    start = fork = min(fork, len(name) - 1)
    while start > fork - _CONTEXT and name[start - 1].isalnum():
        start -= 1
    end = fork + 1
    while end < len(name) and end <= fork + _CONTEXT and name[end].isalnum():
        end += 1
    # An accent stays with its letter.
    while start and category(name[start]).startswith("M"):
        start -= 1
    while end < len(name) and category(name[end]).startswith("M"):
        end += 1
    return 0 if start <= _TOO_FEW else start, len(name) if len(name) - end <= _TOO_FEW else end
