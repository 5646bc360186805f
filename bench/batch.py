"""Two campaigns that the tests run small: a mixed batch on several threads, and batches that are killed."""

import os
from pathlib import Path

from batch.zoo import KillCampaign, contents, make_zoo
from bench.measure import Failure, Run, Setup, run
from random_models.generate import generate


def run_batch(setup: Setup, output: str, *flags: object) -> Run:
    """The broken files make it exit with 1. A build with `-Db_sanitize=thread` must report nothing."""
    done = run(setup.regraft, "run", setup.work / "zoo", "-o", setup.work / output, *flags, check=False)
    if done.status != 1 or "Sanitizer" in done.stderr:
        raise Failure(f"{done.stderr}exit status {done.status}")
    return done


def check_threads_agree(setup: Setup, broken: list[Path], count: int) -> None:
    check, sound = setup.report.check, count - len(broken)
    for jobs in "1", "8":
        messages = run_batch(setup, jobs, "-j", jobs, "--status", "--report", setup.work / "report.json").stderr
        check(all(f"{path}: error: " in messages for path in broken), f"-j {jobs} does not name a broken file")
        check(messages.endswith(f"{sound} written, {len(broken)} failed\n"), f"-j {jobs} ends: {messages[-200:]}")
    check(contents(setup.work / "1") == contents(setup.work / "8"), "-j 1 and -j 8 write different bytes")
    messages = run_batch(setup, "8", "-j", 8, "--resume").stderr
    check(messages.endswith(f"\n0 written, {sound} skipped, {len(broken)} failed\n"), f"--resume: {messages[-200:]}")


def threads(setup: Setup) -> None:
    count = setup.size(2000, 40)
    broken = make_zoo(setup.work / "zoo", count, max_layers=40)
    for seed, path in enumerate(sorted(set((setup.work / "zoo").rglob("*0.onnx")) - set(broken))):
        path.write_bytes(generate(seed).model.SerializeToString())  # A tenth is varied, so that many rules run.
    check_threads_agree(setup, broken, count)
    runs: dict[int, list[Run]] = {1: [], 2: []}
    for turn in range(setup.size(5, 1)):
        for jobs, taken in runs.items():
            os.sync()  # Each run has a new folder, and none is deleted, since ext4 is slow to reuse fresh inodes.
            taken.append(run_batch(setup, f"timed-{jobs}-{turn}", "-j", jobs))
    best = {jobs: min(taken, key=lambda done: done.wall) for jobs, taken in runs.items()}
    setup.report.table(f"A batch of {count:,} files", "Threads", "Wall, s", "CPU, s", "Speed-up")
    for jobs, done in best.items():
        setup.report.row(f"-j {jobs}", done.wall, done.cpu, best[1].wall / done.wall)


def kills(setup: Setup) -> None:
    """After each kill every file must be the old one or the new one, and --resume must finish the work."""
    count, files = setup.size((200, 60), (6, 20))
    try:
        midway = KillCampaign(setup.regraft, setup.work, files).kill_at_random(count)
    except AssertionError as error:
        raise Failure(f"a file is lost, partial or left over: {error}") from error
    setup.report.table("Kills that lost nothing", "Batch", "Kills, at least", "With the work partly done")
    setup.report.row(f"{files} files", count, midway)
