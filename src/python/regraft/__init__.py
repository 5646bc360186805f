"""Rewrite ONNX models and other graphs with rules.

    smaller = regraft.optimize(model)

`run` also says what each rule did, `run_batch` does many files, and `Rules` holds rules of your own.
"""

from regraft._batch import run_batch
from regraft._engine import version as _version
from regraft._errors import Error, RegraftWarning, UnsettledError, UsageError
from regraft._options import Options
from regraft._results import BatchResult, FileResult, Result, Row, Table
from regraft._rules import Rules
from regraft._run import optimize, run

__version__: str = _version()
__all__ = [
    "BatchResult",
    "Error",
    "FileResult",
    "Options",
    "RegraftWarning",
    "Result",
    "Row",
    "Rules",
    "Table",
    "UnsettledError",
    "UsageError",
    "optimize",
    "run",
    "run_batch",
]

# So that a traceback says `regraft.Error`.
for _kind in (Error, RegraftWarning, UnsettledError, UsageError):
    _kind.__module__ = __name__
