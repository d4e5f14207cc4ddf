"""Calls functions in other processes, for a caller with no event loop."""

import os
import pickle
import socket
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Self, TypeVar

from trek.errors import WorkerDied
from trek.run.workers.connection import start_worker

T = TypeVar("T")

# On Windows, Ctrl-C does not end a wait.
_POLL_SECONDS = 0.1


class TaskPool:
    """Its `with` block ends by killing the workers, so a task must leave nothing to clean up."""

    def __init__(self, size: int, prepare: Callable[[], object]) -> None:
        """Each worker calls `prepare` first."""
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        with ExitStack() as stack:
            # A thread for each worker. They are joined last, once no worker is left to wait for.
            self._threads = ThreadPoolExecutor(size, "task")
            stack.callback(self._threads.shutdown, cancel_futures=True)
            for _ in range(size):
                stack.callback((worker := _Worker(prepare)).kill)
                self._idle.put(worker)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
        while not self._idle.empty():
            self._idle.get().sock.close()

    def submit(self, task: Callable[[], T]) -> Future[T]:
        """Tasks start in this order. Each must be fit to pickle, and raise nothing."""
        return self._threads.submit(self._run, task)

    def _run(self, task: Callable[[], T]) -> T:
        worker = self._idle.get()
        try:
            return worker.call(task)
        finally:
            self._idle.put(worker)


def outcome(task: Future[T]) -> T:
    """Raises WorkerDied."""
    while not task.done():
        wait([task], _POLL_SECONDS)
    return task.result()


class _Worker:
    def __init__(self, prepare: Callable[[], object]) -> None:
        self._unsent = pickle.dumps(prepare)
        # It can import what the caller can, and is never told of the main script.
        path = os.pathsep.join(map(str, sys.path))
        self._process, self.sock = start_worker("trek.run.workers.task_process", PYTHONPATH=path)
        # A caller may have set a default, and a task may take long.
        self.sock.settimeout(None)

    def call(self, task: Callable[[], T]) -> T:
        message, self._unsent = self._unsent + pickle.dumps(task), b""
        try:
            self.sock.sendall(message)
            with self.sock.makefile("rb") as answers:
                answer: T = pickle.load(answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied(
                f"worker process {self._process.pid} died, perhaps for lack of memory, so the "
                "work was not finished; try again with fewer --workers"
            ) from None
        return answer

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        # Whatever it started may still hold the other end.
        with suppress(OSError):
            self.sock.shutdown(socket.SHUT_RDWR)
