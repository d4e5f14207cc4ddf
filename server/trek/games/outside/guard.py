"""Runs an organiser's code so that whatever goes wrong with it is one error, RulesFailed."""

import ctypes
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar

from trek.errors import RulesCannotRun, RulesFailed
from trek.games.outside import limits

P = ParamSpec("P")
T = TypeVar("T")

_TICK_SECONDS = 0.1
_MAX_REPORT = 16_000
_OWN_CODE = str(Path(__file__).parents[2])

# By thread: for how many ticks its call has run. Ticks stand still while the process does.
_ticks: dict[int, int] = {}
_lock = threading.Lock()


class BadValue(Exception):
    """A method returned what it must not. The message names the method and the mend."""


class _RanAway(BaseException):
    """Not an Exception, so that the rules' own handlers let it pass."""


def guarded(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Raises RulesFailed. Only Python code can be cut short: a call into C runs to its end."""
    thread = threading.get_ident()
    if thread in _ticks:
        return work(*args, **kwargs)
    _start_watchdog()
    try:
        try:
            _ticks[thread] = 0
            return work(*args, **kwargs)
        finally:
            with _lock:
                if _is_overdue(_ticks.pop(thread)):
                    _clear_pending(thread)
    except BadValue as error:
        raise RulesFailed(str(error)) from None
    except _RanAway as error:
        _ticks.pop(thread, None)
        raise _failure(f"they were still running after {limits.MAX_SECONDS} s", error) from None
    except (Exception, SystemExit) as error:
        said = traceback.format_exception_only(error)[-1].strip().partition("\n")[0]
        raise _failure(f"they raised {said[:500]}", error) from None


def is_in_rules() -> bool:
    return threading.get_ident() in _ticks


def _failure(what: str, error: BaseException) -> RulesFailed:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [each for each in report.stack if not each.filename.startswith(_OWN_CODE)]
    lines = report.format() if isinstance(error, Exception) else report.stack.format()
    is_local = isinstance(error, ImportError | MemoryError | _RanAway)
    kind = RulesCannotRun if is_local else RulesFailed
    return kind(f"{what}\n{''.join(lines)[-_MAX_REPORT:]}".rstrip())


def _is_overdue(ticks: int) -> bool:
    return ticks * _TICK_SECONDS > limits.MAX_SECONDS


def _interrupt(thread: int) -> None:
    """A signal would reach only the main thread."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_RanAway))


def _clear_pending(thread: int) -> None:
    """Lets an interruption arrive here. Taking one back makes Python 3.11 hang in a debugger."""
    with suppress(_RanAway):
        _interrupt(thread)
        while True:
            pass


@cache
def _start_watchdog() -> None:
    def watch() -> None:
        pause = threading.Event().wait
        while not pause(_TICK_SECONDS):
            with _lock:
                for thread in list(_ticks):
                    _ticks[thread] += 1
                    if _is_overdue(_ticks[thread]):
                        _interrupt(thread)

    threading.Thread(target=watch, name="rules-watchdog", daemon=True).start()
