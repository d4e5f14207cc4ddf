"""An event loop whose clock jumps to the next timer, so that no test has to sleep."""

import asyncio
import selectors


class Stuck(Exception):
    """Everything is waiting, and no timer will ever end the wait."""


class _Selector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        if timeout is None:
            raise Stuck
        self.now += timeout
        return []


class FakeTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(_Selector())

    def time(self):
        return self._selector.now

    def stall(self, seconds):
        """Time passes while nothing runs, as in a paused process."""
        self._selector.now += seconds


def run(coroutine):
    with asyncio.Runner(loop_factory=FakeTimeLoop) as runner:
        return runner.run(coroutine)
