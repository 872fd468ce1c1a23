"""The exact twins against published figures, and against brute-force quantiles computed elsewhere."""

import numpy as np
import pytest
from scipy import optimize

import twofold

LEVELS = [0.001, 0.025, 0.25, 0.5, 0.75, 0.975, 0.999]
QUANTILES = {
    ("bioassay", "alpha"): [
        -1.54955765629,
        -0.585765571514,
        0.548297427092,
        1.22285367998,
        1.98018758628,
        3.73965234897,
        5.7820754597,
    ],
    ("bioassay", "beta"): [
        1.57309827754,
        3.44912786211,
        7.36340488336,
        10.6579267269,
        14.831407411,
        25.4144133743,
        38.5283555961,
    ],
    ("bioassay", "ld50"): [
        -0.450515923996,
        -0.275750434692,
        -0.162380928351,
        -0.111730315728,
        -0.0597453198199,
        0.103421751587,
        0.39098499446,
    ],
    ("normal-semiconjugate", "mu"): [
        94.4697385387,
        102.623151412,
        110.210100261,
        113.700497075,
        117.004515651,
        123.176079721,
        128.912626074,
    ],
    ("normal-semiconjugate", "sigma2"): [
        109.775829395,
        153.869654728,
        239.733968601,
        311.969864825,
        416.194250014,
        781.025425268,
        1502.01380521,
    ],
    ("eight-schools", "tau"): [
        0.00970630693143,
        0.242696120699,
        2.46720436709,
        5.23851472314,
        9.12491226224,
        20.7524561286,
        41.3281723976,
    ],
    ("eight-schools", "mu"): [
        -11.8138537083,
        -2.09022038217,
        4.65245083316,
        7.89170024711,
        11.159151824,
        18.2181430727,
        28.7426128583,
    ],
}


def interval(name, quantity, **inputs):
    return twofold.case(name, **inputs).exact.marginal(quantity).ppf([0.025, 0.975])


@pytest.mark.parametrize(("name", "quantity"), QUANTILES)
def test_reference_quantiles(name, quantity):
    marginal = twofold.case(name).exact.marginal(quantity)
    assert marginal.cdf(QUANTILES[name, quantity]) == pytest.approx(LEVELS, abs=1e-9)
    assert marginal.ppf(LEVELS) == pytest.approx(QUANTILES[name, quantity], rel=1e-8)
    assert 0 < marginal.error < 1e-8


def test_normal_intervals():
    assert interval("normal", "mu") == pytest.approx([105.28801, 130.71199], abs=1e-5)
    assert interval("newcomb", "mu") == pytest.approx([23.57059, 28.85365], abs=1e-5)
    windshields = [13.357, 14.928, 14.896, 14.820]  # Aalto University's BDA course
    assert interval("normal", "mu", y=windshields).round(1).tolist() == [13.3, 15.7]
    assert interval("normal", "y_new", y=windshields).round(1).tolist() == [11.8, 17.2]


def test_the_poll():
    assert twofold.case("multinomial").exact.probability("contrast", 0) == pytest.approx(0.99996566, abs=1e-8)


def test_the_bioassay():
    exact = twofold.case("bioassay").exact
    mode = optimize.minimize(lambda x: -exact.logpdf({"alpha": x[0], "beta": x[1]}), [0, 1], tol=1e-7).x
    assert mode == pytest.approx([0.8466, 7.7488], abs=1e-4)
    assert exact.marginal("alpha").stats() == pytest.approx([1.31470683221, 1.1020759664**2])
    assert exact.marginal("beta").stats() == pytest.approx([11.6355560869, 5.77309582585**2])
    assert exact.probability("beta", high=0) == pytest.approx(4.01098016853e-06, rel=1e-5)
    assert exact.probability("ld50", -0.275750434692, 0.103421751587) == pytest.approx(0.95, abs=1e-9)
    assert not np.isfinite(exact.marginal("ld50").mean())


def test_chapter_2():
    assert interval("binomial", "theta").round(3).tolist() == [0.415, 0.477]
    assert round(twofold.case("poisson").exact.probability("theta", 1), 2) == 0.30


def test_longley_against_nist():
    exact = twofold.case("regression").exact
    certified = [-3482258.63459582, 15.0618722713733, -0.0358191792925910, -2.02022980381683]
    certified += [-1.03322686717359, -0.0511041056535807, 1829.15146461355]
    assert exact.joint("beta").loc == pytest.approx(certified, rel=1e-9)
    assert exact.marginal("sigma2").mean() == pytest.approx(304.854073561965**2 * 9 / 7, rel=1e-9)


def test_rats_on_the_books_grid():
    exact = twofold.case("rat-tumors").exact
    draws = exact.sample(20_000, seed=0)
    alpha, beta = draws["alpha"], draws["beta"]
    inside = (np.abs(np.log(alpha / beta) + 1.8) < 0.5) & (np.abs(np.log(alpha + beta) - 3) < 2)
    assert alpha[inside].mean() == pytest.approx(2.4, abs=0.05)
    assert beta[inside].mean() == pytest.approx(14.3, abs=0.2)  # rounding, and four standard errors
    assert not np.isfinite(exact.marginal("alpha").mean())
