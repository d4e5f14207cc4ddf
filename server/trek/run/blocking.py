"""Runs the asynchronous core for a caller that waits, also if its thread has an event loop."""

import asyncio
import operator
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.1

# Set under `run_blocking`: has the caller's thread make a call.
_on_caller: ContextVar[Callable[[Callable[[], Any]], Any]] = ContextVar("on_caller")


class _CallbackError(Exception):
    """Carries the caller's own exception past code that would take it for one of ours."""


def run_blocking(coroutine: Coroutine[Any, Any, T], aside: bool = False) -> T:
    """With `aside`, callbacks run outside any loop of ours, where Ctrl-C stops them at once."""
    try:
        if aside or _loop_is_running():
            result: T = _HelperThread(coroutine).wait()
            return result
        return asyncio.run(_with(operator.call, coroutine))
    except _CallbackError as carrier:
        error = carrier.args[0]
    raise error


def callback(function: Callable[..., T]) -> Callable[..., T]:
    """A function of the caller's, for the core to call.

    It runs on the caller's thread, where debuggers and thread-local settings expect it, and what it
    raises comes out of `run_blocking` unchanged.
    """

    def guarded(*arguments: object) -> T:
        try:
            return function(*arguments)
        except Exception as error:
            raise _CallbackError(error) from None

    def call(*arguments: object) -> T:
        on_caller = _on_caller.get(None)
        result: T = on_caller(partial(guarded, *arguments)) if on_caller else function(*arguments)
        return result

    return call


async def _with(on_caller: Callable[..., Any], coroutine: Coroutine[Any, Any, T]) -> T:
    _on_caller.set(on_caller)
    return await coroutine


def _loop_is_running() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False


class _HelperThread:
    """Runs a coroutine on a loop of its own, while the thread that waits serves its callbacks."""

    def __init__(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        self._calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._interrupt: _CallbackError | None = None
        self._unwinding = False
        self._caller = asyncio.current_task() if _loop_is_running() else None
        self._cancellations = self._caller.cancelling() if self._caller else 0
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(_with(self._on_caller, coroutine))

    def wait(self) -> Any:
        thread = threading.Thread(target=self._work, name="trek", daemon=True)
        try:
            thread.start()
            while call := self._next_call():
                try:
                    self._answers.put(call())
                except _CallbackError as error:
                    self._answers.put(error)
        except BaseException as error:
            # Ctrl-C. The bots are ended, and finished games stored, before it goes on.
            self._interrupt = _CallbackError(error)
            self._answers.put(self._interrupt)
            with suppress(RuntimeError):  # the loop has just closed
                self._loop.call_soon_threadsafe(lambda: self._unwinding or self._task.cancel())
            raise
        finally:
            if thread.is_alive():
                thread.join()
        return self._task.result()

    def _next_call(self) -> Callable[[], Any] | None:
        # Under asyncio.run, Ctrl-C only cancels the caller's task, which is blocked here.
        while not (self._caller and self._caller.cancelling() > self._cancellations):
            with suppress(Empty):
                return self._calls.get(timeout=_POLL_SECONDS)
        raise asyncio.CancelledError

    def _work(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._finish())
        finally:
            self._calls.put(None)

    async def _finish(self) -> None:
        await asyncio.gather(self._task, return_exceptions=True)

    def _on_caller(self, call: Callable[[], Any]) -> Any:
        self._calls.put(call)
        answer = self._interrupt or self._answers.get()
        if isinstance(answer, _CallbackError):
            # Cancelling the task as well would cut its clean-up short.
            self._unwinding |= asyncio.current_task() is self._task
            raise answer
        return answer
