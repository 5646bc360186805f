"""Many files."""

import contextlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from ctypes import byref, c_char_p, c_size_t
from pathlib import Path
from typing import Unpack

from regraft._dask import on_dask
from regraft._engine import Handle, Log, call, call_for_bytes
from regraft._errors import UsageError, warn
from regraft._options import Options, StrPath, optional_path
from regraft._results import BatchResult, FileResult
from regraft._rules import SomeRules, rules_of
from regraft._run import counts_of, finish
from regraft._workers import Outcomes, on_executor


def _cores() -> int | None:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _outcomes(batch: Handle, executor: Executor | None, dask: object) -> Outcomes:
    count = c_size_t()
    call("batch_plan", batch, byref(count))
    config = call_for_bytes("batch_recipe", batch)
    tasks = (call_for_bytes("batch_task", batch, index) for index in range(count.value))
    if dask is not None:
        yield from on_dask(dask, config, tasks)
        return
    with contextlib.nullcontext(executor) if executor else ThreadPoolExecutor(_cores()) as chosen:
        yield from on_executor(chosen, config, tasks)


def _add(batch: Handle, outcome: bytes | None) -> FileResult:
    log, text = Log(), c_char_p()
    if status := log.attempt("batch_add", batch, outcome, len(outcome or b""), byref(text)):
        log.check(status)
    entry, messages = json.loads(text.value or b""), log.messages()
    warn(message.text for message in messages if not message.is_error)
    return FileResult(
        input=Path(entry["input"]),
        output=Path(entry["output"]) if entry["ok"] else None,
        skipped=entry["skipped"],
        error="\n".join(message.text for message in messages if message.is_error) or entry["error"],
        **counts_of(entry),
    )


def run_batch(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    rules: SomeRules = None,
    in_place: bool = False,
    resume: bool = False,
    executor: Executor | None = None,
    dask: object = None,
    **options: Unpack[Options],
) -> BatchResult:
    """Rewrites files, and folders of them, into the folder `output` or in place, as `regraft run` does.

    The work is done by a thread for each core, by any `executor`, or by `dask`: a scheduler's address, a cluster or a
    client. Workers need this package, and the inputs and outputs under the same paths, but no rule file. A file that
    fails raises nothing: it is counted in `failed`, and has its `error`.
    """
    if executor is not None and dask is not None:
        raise UsageError("error: a batch runs on `executor` or on `dask`, not on both")
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    keys = {
        "input": [os.fspath(path) for path in paths],
        "output": optional_path(output),
        "in_place": in_place,
        "resume": resume,
    }
    with rules_of(rules)._new_batch(options, keys, {"status": True}) as batch:
        with contextlib.closing(_outcomes(batch, executor, dask)) as outcomes:
            files = tuple(_add(batch, outcome) for outcome in outcomes)
        totals, table = finish(batch)
    return BatchResult(
        files=files,
        written=totals["written"],
        skipped=totals["skipped"],
        failed=totals["failed"],
        never_fired=tuple(totals["never_fired"]),
        table=table,
    )
