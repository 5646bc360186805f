"""Rewrite ONNX models and other graphs with rules.

    smaller = regraft.optimize(model)

`run` also says what each rule did, `run_batch` does many files, and `Rules` holds rules of your own. A `Graph` is
built from `Term`s or read from a file, rewritten in memory, and walked as `Value`s.
"""

from pathlib import Path as _Path

from regraft._batch import run_batch
from regraft._callbacks import Decline, Operator, rule
from regraft._data import UNKNOWN, Op, Opaque, Symbol, Tensor, Type
from regraft._engine import version as _version
from regraft._errors import Error, RegraftWarning, UnsettledError, UsageError
from regraft._graph import Graph
from regraft._options import Options
from regraft._results import BatchResult, FileResult, Result, Row, Table
from regraft._rules import Rules
from regraft._run import optimize, run
from regraft._terms import Constant, Input, Term
from regraft._values import Attributes, Block, Subgraph, Value

__version__: str = _version()
__all__ = [
    "UNKNOWN",
    "Attributes",
    "BatchResult",
    "Block",
    "Constant",
    "Decline",
    "Error",
    "FileResult",
    "Graph",
    "Input",
    "Op",
    "Opaque",
    "Operator",
    "Options",
    "RegraftWarning",
    "Result",
    "Row",
    "Rules",
    "Subgraph",
    "Symbol",
    "Table",
    "Tensor",
    "Term",
    "Type",
    "UnsettledError",
    "UsageError",
    "Value",
    "get_include",
    "optimize",
    "rule",
    "run",
    "run_batch",
]


def get_include() -> str:
    """The folder of regraft.h, for building a plug-in for this package's `regraft` command."""
    return str(_Path(__file__).with_name("include"))


# So that a traceback says `regraft.Error`.
for _kind in (Error, RegraftWarning, UnsettledError, UsageError):
    _kind.__module__ = __name__
