"""Run the study. Every run has its own seed, so the figures do not depend on who runs it."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from twofold.faults import CONTROLS, FAULTS
from twofold.power.stock import STOCK, stock_p_value

LEVEL, POWER, DEFAULT_DRAWS = 0.01, 0.9, 1000
TESTS = ["Twofold", *STOCK]
_LADDER = [int(DEFAULT_DRAWS * 2.0**k) for k in range(-5, 11)]
_BLOCK = 10


class Job(NamedTuple):
    name: str
    draws: int
    runs: range
    tests: tuple[str, ...]
    seed: int


Run = dict[str, float]  # each test's p-value, and whether Twofold passed
Mapper = Callable[[Callable[[Job], list[Run]], Sequence[Job], str], list[list[Run]]]


def perform(job: Job) -> list[Run]:
    recipe, results = (FAULTS | CONTROLS)[job.name], []
    for run in job.runs:
        draws = recipe.sample(job.draws, seed=[job.seed, zlib.crc32(job.name.encode()), job.draws, run])
        result = {test: stock_p_value(test, recipe.case.exact, draws) for test in job.tests if test in STOCK}
        if "Twofold" in job.tests:
            report = recipe.case.check(draws, LEVEL)
            # Only a failure counts as detection.
            result |= {"Twofold": float(report.verdict != "fail"), "pass": report.verdict == "pass"}
        results.append(result)
    return results


def study(
    names: Sequence[str], runs: int, control_runs: int, max_draws: int, seed: int, mapper: Mapper
) -> dict[str, Any]:
    """Stock tests get the threshold that gives exactly LEVEL on each fault's control. Twofold gets no such help."""

    def gather(wanted: dict[str, list[str]], draws: int, count: int, label: str) -> dict[str, list[Run]]:
        jobs = [
            Job(name, draws, range(start, min(start + _BLOCK, count)), tuple(tests), seed)
            for name, tests in wanted.items()
            for start in range(0, count, _BLOCK)
        ]
        results: dict[str, list[Run]] = defaultdict(list)
        for job, block in zip(jobs, mapper(perform, jobs, label), strict=True):
            results[job.name] += block
        return results

    faults = [name for name in FAULTS if name in names]
    controls = [name for name in CONTROLS if name in names or any(FAULTS[f].control == name for f in faults)]
    # The stock tests are slow on many parameters, so NUTS on the other cases is for Twofold alone.
    compared = [c for c in controls if not c.startswith("nuts-") or any(c == f.control for f in FAULTS.values())]
    null = gather(
        {name: TESTS if name in compared else TESTS[:1] for name in controls},
        DEFAULT_DRAWS,
        control_runs,
        "Correct samplers",
    )
    thresholds = {
        name: {"Twofold": LEVEL, **{test: float(np.quantile([r[test] for r in null[name]], LEVEL)) for test in STOCK}}
        for name in compared
    }

    ladder = [draws for draws in _LADDER if draws <= max_draws]
    curves: dict[str, dict[str, dict[int, float]]] = {name: {test: {} for test in TESTS} for name in faults}
    for draws in ladder:
        # A test leaves the ladder once it has got there, but all are measured at the default size.
        wanted = {
            name: [t for t in TESTS if draws == DEFAULT_DRAWS or max(curves[name][t].values(), default=0) < POWER]
            for name in faults
        }
        if wanted := {name: tests for name, tests in wanted.items() if tests}:
            count = runs if draws <= 2 * DEFAULT_DRAWS else max(runs // 4, 1)
            for name, results in gather(wanted, draws, count, f"Faults, 4 x {draws:,} draws").items():
                for test in wanted[name]:
                    threshold = thresholds[str(FAULTS[name].control)][test]
                    curves[name][test][draws] = float(np.mean([r[test] <= threshold for r in results]))

    needed = {name: {test: draws_needed(curve) for test, curve in curves[name].items()} for name in faults}
    return {
        "seed": seed,
        "runs": runs,
        "control_runs": control_runs,
        "ladder": ladder,
        "controls": {name: _false_alarms(null[name]) for name in controls},
        "faults": {name: {"detection": curves[name], "draws_needed": needed[name]} for name in faults},
        "relative_draws": _relative_draws(list(needed.values()), never=2 * ladder[-1]),
    }


def draws_needed(curve: dict[int, float]) -> float | None:
    """Draws a chain for 90% detection, interpolated in log draws and normal score; None if never reached."""
    sizes = list(curve)
    reached = next((i for i, size in enumerate(sizes) if curve[size] >= POWER), None)
    if not reached:
        return None if reached is None else sizes[0]
    around = sizes[reached - 1 : reached + 1]
    scores = special.ndtri(np.clip([curve[size] for size in around], 0.005, 0.995))
    return float(np.exp(np.interp(special.ndtri(POWER), scores, np.log(around))))


def _false_alarms(results: list[Run]) -> dict[str, Any]:
    alarms = {test: sum(r[test] <= LEVEL for r in results) for test in TESTS if test in results[0]}
    return {
        "false_alarms": {test: count / len(results) for test, count in alarms.items()},
        "excess_p_value": float(stats.binom.sf(alarms["Twofold"] - 1, len(results), LEVEL)),
        "passed": float(np.mean([r["pass"] for r in results])),
    }


def _relative_draws(needed: list[dict[str, float | None]], never: int) -> dict[str, dict[str, float | None]]:
    """Geometric means of Twofold's draws over each stock test's."""

    def ratio(test: str, rows: list[dict[str, float | None]]) -> float | None:
        return float(stats.gmean([(row["Twofold"] or never) / (row[test] or never) for row in rows])) if rows else None

    return {
        test: {"all": ratio(test, needed), "seen": ratio(test, [row for row in needed if row[test]])} for test in STOCK
    }
