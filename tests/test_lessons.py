"""The lessons: exported to Jupyter and run there in order, and served to Chromium."""

import ast
import contextlib
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import marimo
import nbformat
import numpy as np
import pytest
from marimo._cli.cli import main as marimo_cli
from playwright.sync_api import expect
from scipy import stats
from test_page import browser  # noqa: F401  (a fixture)

import twofold

FOLDER = Path(__file__).parents[1] / "lessons"
LESSONS = sorted(path.stem for path in FOLDER.glob("*.py"))
PATIENCE = 300_000  # milliseconds: enough to compile a lesson's models


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Export a lesson and run its cells. Returns its variables, and the numbers in each exercise's answer."""

    def run(lesson):
        notebook, variables, exercises = tmp_path / "lesson.ipynb", {}, {}
        command = ["export", "ipynb", str(FOLDER / f"{lesson}.py"), "--sort", "top-down", "-o", str(notebook)]
        marimo_cli(command, standalone_mode=False)
        monkeypatch.setattr(marimo, "accordion", lambda items, **_: exercises.update(items))
        for cell in nbformat.read(notebook, as_version=4).cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
        assert len(exercises) == 3
        numbers = (re.findall(r"-?\d[\d,]*\.?\d*(?:e-\d+)?", answer) for answer in exercises.values())
        return variables, [[float(number.replace(",", "")) for number in each] for each in numbers]

    return run


def test_marginalisation(run):
    variables, (probability, interval, variance) = run("1_marginalisation")
    assert variables["report"].verdict == "pass"
    assert np.corrcoef(*(variables["report"].values[name].ravel() for name in ("mu", "sigma2")))[0, 1] < -0.4
    assert [probability[0], probability[2]] == pytest.approx([probability[3]] * 2, abs=0.03)
    assert 80 < interval[2] < 93
    assert variance[2] == pytest.approx(variance[3], rel=0.1)


def test_normal(run):
    variables, (groups, intervals, newcomb) = run("2_normal")
    assert variables["light"].verdict == variables["models"]["conjugate"].verdict == "pass"
    first, second = (
        stats.t(len(y) - 1, np.mean(y), stats.sem(y)) for y in (variables["y"], [101, 96, 117, 88, 109, 104, 92, 111])
    )
    assert groups[-1] == pytest.approx(first.expect(second.cdf), abs=0.01)
    assert intervals[:2] == pytest.approx(first.interval(0.95), abs=0.05)
    assert newcomb[:2] == [23.6, 28.9]
    assert newcomb[3] < 33


def test_many_outcomes(run):
    variables, (polls, gain, correlation) = run("3_many_outcomes")
    assert variables["shares"].verdict == variables["means"].verdict == "pass"
    assert polls[2] == pytest.approx(stats.beta(51, 51).expect(stats.beta(231, 272).cdf), abs=0.01)
    assert gain[0] == pytest.approx((2 * (5 - 3) + 10 * (5.58 - 3.25)) / 12, abs=0.05)
    assert gain[1] < gain[2]
    assert -1 < correlation[0] < 0.3 < correlation[1] < 1


def test_bioassay(run):
    variables, (ld50, risk, harmless) = run("4_bioassay")
    assert variables["report"].verdict == "pass"
    assert ld50[:2] == [-0.276, 0.103]
    assert risk[0] > 2 * risk[1]
    assert harmless[0] == 4e-6


def test_when_mcmc_lies(run):
    variables, (false_alarms, coverage, neck) = run("5_when_mcmc_lies")
    biased, y = variables["biased"], variables["y"]
    assert biased.verdict == "fail"
    assert biased.summary["sigma"]["mcmc"]["r_hat"] < 1.01
    # A forgotten Jacobian adds two degrees of freedom.
    assert variables["wrong"].exact.marginal("sigma2").mean() == pytest.approx(len(y) * y.var() / (len(y) - 1))
    assert variables["slow"].verdict != "fail"
    assert variables["funnels"]["eight-schools-centered"].verdict != "pass"
    assert false_alarms[0] == pytest.approx(false_alarms[1], abs=8)
    assert coverage[2] < 94
    drawn = (variables["funnels"]["eight-schools-centered"].values["tau"] < 1).mean()
    assert neck == [0.103, pytest.approx(drawn, abs=1e-3)]


@pytest.mark.parametrize("lesson", LESSONS)
def test_only_the_public_api_is_used(lesson):
    for node in ast.walk(ast.parse((FOLDER / f"{lesson}.py").read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom) and "twofold" in ast.unparse(node):
            assert ast.unparse(node) in ("import twofold", "from twofold import figures")
        if isinstance(node, ast.Attribute):
            public = {"twofold": twofold.__all__, "figures": twofold.figures.__all__}.get(ast.unparse(node.value))
            assert node.attr in public if public else not node.attr.startswith("_")


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "marimo", "run", FOLDER, "--headless", "--no-token", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"MARIMO_SERVER_SKIP_UPDATE_CHECK": "1"}) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def tab(browser):  # noqa: F811
    """One for all the lessons, so that marimo's scripts are compiled once."""
    return browser.new_page()


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_slider_redraws_the_figures(tab, address, lesson):
    tab.goto(f"{address}/?file={lesson}.py")
    tab.locator("marimo-accordion button").nth(2).wait_for(timeout=PATIENCE)
    figure = tab.locator("img[src^='data:image/png']").nth(1)
    before = figure.get_attribute("src")
    tab.get_by_role("slider").nth(1).press("ArrowRight")
    expect(figure).not_to_have_attribute("src", before, timeout=PATIENCE)
    if lesson == "4_bioassay":
        tab.get_by_role("slider").nth(1).press("Home")
        expect(tab.get_by_text("The posterior is improper")).to_be_visible(timeout=PATIENCE)
