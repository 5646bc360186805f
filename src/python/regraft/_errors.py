"""What the library's log becomes."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType

from regraft._results import Table


class Error(Exception):
    """A model or a rule file is wrong, or a file cannot be read or written. Its text is the diagnostic."""

    table: Table | None = None
    """What the rules had done until then, if they ran."""


class UsageError(Error, ValueError):
    """An option has a wrong value, or the arguments contradict each other."""


class UnsettledError(Error):
    """The rules reached no fixed point. The diagnostic names those that loop."""


class RegraftWarning(UserWarning):
    """A warning of the engine."""


def error_of(status: int, messages: Iterable[str]) -> Exception:
    """For an `rg_status` that is not RG_OK."""
    kind = {2: UsageError, 3: UnsettledError, 4: MemoryError}.get(status, Error)
    return kind("\n".join(messages))


def warn(messages: Iterable[str]) -> None:
    """Each points at the line that called into the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, RegraftWarning, stacklevel=level)
