"""What it costs to watch a run, to go back in the debugger, and to browse a long trace."""

import shutil
from functools import partial

from bench import graphs
from bench.measure import Case, Run, Setup, in_turns
from verify.browser import Browser

BACKS = 10
KEYS = 20


def model_cases(setup: Setup) -> list[Case]:
    from bench import zoo  # It needs onnx, which the page does not.

    return [Case(model.stem, [model]) for model in zoo.shrunken(setup)]


def watch(setup: Setup, case: Case, observers: list[list[str]], rounds: int) -> list[float]:
    """A plain run's milliseconds, and each observer's time over that. None of them may change the result."""
    results = set()

    def job(flags: list[str]) -> Run:
        done = setup.run(*case.arguments, *flags)
        results.add(b"".join(path.read_bytes() for path in sorted((setup.work / "out").glob("out.*"))))
        return done

    plain, *watched = in_turns([partial(job, flags) for flags in [[], *observers]], setup.size(rounds, 1))
    setup.report.check(len(results) == 1, f"{case.name}: watching changes the result")
    return [1000 * plain.cpu, *(done.cpu / plain.cpu for done in watched)]


def observers(setup: Setup) -> None:
    report, models, ratios = setup.report, model_cases(setup), []
    report.table("Observers, over a plain run", "Input", "Plain, ms", "--status", "--trace", "--verify")
    for case in graphs.cases(setup):
        plain, status = watch(setup, case, [["--status"]], 10)
        report.row(case.name, plain, status, "", "")
        ratios.append(status)
    for name, arguments in models:
        case = Case(name, ["run", *arguments, "-o", "out.onnx"])
        plain, status, trace = watch(setup, case, [["--status"], ["--trace", "run.html"]], 10)
        report.row(name, plain, status, trace, watch(setup, case, [["--verify"]], 1)[1])
        ratios.append(status)
    report.summary("CPU with --status", ratios)


def going_back(setup: Setup) -> None:
    """`back` runs again from the input, so it is measured where it is slowest: at the end of the run."""
    models = model_cases(setup)
    setup.report.table("Going back in the debugger", "Model", "Run, ms", "Back, ms", "Ratio")
    for name, arguments in models:
        jobs = [
            partial(setup.run, "run", *arguments, "-o", "out.onnx"),
            partial(setup.run, "debug", *arguments, stdin="continue\n"),
            partial(setup.run, "debug", *arguments, stdin="continue\n" + "back\n" * BACKS),
        ]
        plain, forward, both_ways = (1000 * done.cpu for done in in_turns(jobs, setup.size(5, 2)))
        back = (both_ways - forward) / BACKS
        setup.report.row(name, plain, back, back / plain)


def page_seconds(browser: Browser) -> float:
    """The CPU time so far of the thread that runs the page."""
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return float(next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime"))


def page(setup: Setup) -> None:
    steps = setup.size(50_000, 500)
    graph, rules, trace = (setup.work / f"long.{suffix}" for suffix in ("graph", "rules", "html"))
    lines = "".join(f"  v{i + 1} = Sub(v{i}, {i})\n" for i in range(steps))
    graph.write_text(f"graph main(v0) {{\n{lines}  return v{steps}\n}}")
    rules.write_text("rule sub_to_add: Sub(x, const k) => Add(x, -k)")
    setup.run("run", "-r", rules, graph, "--trace", trace)
    setup.report.table("The page of a trace", "Trace", "Opening, s", "A key, s", "A filter, s")
    browser = Browser(shutil.which("chromium"), setup.work / "profile")
    try:
        browser.call("Performance.enable")
        browser.open(trace)
        opened = page_seconds(browser)
        browser.press(*["PageDown"] * KEYS)
        walked = page_seconds(browser)
        browser.press("/", "v")
        setup.report.row(f"{steps:,} rewrites", opened, (walked - opened) / KEYS, page_seconds(browser) - walked)
    finally:
        browser.close()
