import numpy as np
import pymc as pm
import pytest
from scipy import integrate, special, stats

import twofold

NEWCOMB = twofold.case("newcomb").inputs["y"]
DOSES, DEATHS = np.array([-0.86, -0.30, -0.05, 0.73]), np.array([0, 1, 3, 5])
ROUNDED = np.array([10, 10, 12, 11, 9.0])
LEVELS = np.array([1e-4, 0.1, 0.5, 0.99])


def case_of(build):
    with pm.Model() as model:
        build()
    return twofold.from_pymc(model)


def assert_same(found, right):
    assert found.cdf(right.ppf(LEVELS)) == pytest.approx(LEVELS, abs=1e-6)
    assert found.error < 1e-6


def test_it_rediscovers_the_normal_model_far_from_zero():
    def build():
        sigma2 = pm.HalfFlat("sigma2")
        pm.Potential("prior", -pm.math.log(sigma2))
        pm.Normal("y", pm.Flat("mu"), pm.math.sqrt(sigma2), observed=NEWCOMB + 1e6)

    case, right = case_of(build), twofold.case("normal", y=NEWCOMB + 1e6).exact
    for name in ("mu", "sigma2"):
        assert_same(case.exact.marginal(name), right.marginal(name))
    report = case.run(seed=0)
    assert report.verdict == "pass"
    assert "tests the sampler, not the model" in repr(report)


def student():
    pm.StudentT("y", nu=4, mu=pm.Flat("a"), sigma=pm.math.exp(pm.Flat("b")), observed=NEWCOMB)


def probit():
    pm.Binomial("y", 5, pm.math.invprobit(pm.Flat("a") + pm.Flat("b") * DOSES), observed=DEATHS)


def rounded():
    latent = pm.Normal.dist(pm.Flat("a", initval=10), pm.math.exp(pm.Flat("b")))
    pm.Potential("y", pm.math.logdiffexp(pm.logcdf(latent, ROUNDED + 0.5), pm.logcdf(latent, ROUNDED - 0.5)))


@pytest.mark.parametrize(
    ("build", "likelihood", "a_range", "b_range"),
    [
        (student, lambda a, b: stats.t.pdf(NEWCOMB, 4, a, np.exp(b)), (20, 35), (0, 3)),
        (probit, lambda a, b: np.exp(stats.binom.logpmf(DEATHS, 5, special.ndtr(a + b * DOSES))), (-5, 8), (-3, 40)),
        (
            rounded,
            lambda a, b: np.diff([stats.norm.cdf(ROUNDED + h, a, np.exp(b)) for h in (-0.5, 0.5)], axis=0)[0],
            None,
            (-3, 6),
        ),
    ],
)
def test_against_a_brute_force_grid(build, likelihood, a_range, b_range):
    a = np.linspace(*a_range, 401) if a_range else 10.4 + np.sinh(np.linspace(-8, 8, 1601))
    b = np.linspace(*b_range, 601)
    marginal = [integrate.simpson(likelihood(a[:, None], value).prod(axis=1), x=a) for value in b]
    cdf = integrate.cumulative_simpson(marginal, x=b, initial=0)
    assert case_of(build).exact.marginal("b").cdf(b[::20]) == pytest.approx(cdf[::20] / cdf[-1], abs=1e-6)


@pytest.mark.slow
def test_three_bounded_parameters():
    def build():
        pm.Binomial("y", 10, pm.Beta("p", 1, 1), observed=10)
        pm.Uniform("u", 2, 5)
        pm.TruncatedNormal("t", 0, 1, upper=-1)

    case = case_of(build)
    for name, right in {"p": stats.beta(11, 1), "u": stats.uniform(2, 3), "t": stats.truncnorm(-np.inf, -1)}.items():
        assert_same(case.exact.marginal(name), right)
    assert case.run(seed=0).verdict == "pass"


@pytest.mark.slow
def test_a_student_t_with_unknown_degrees_of_freedom():
    case = case_of(
        lambda: pm.StudentT(
            "y", nu=pm.Gamma("nu", 2, 0.1), mu=pm.Flat("mu"), sigma=pm.HalfNormal("s", 50), observed=NEWCOMB
        )
    )
    assert case.run(seed=0).verdict == "pass"


def test_a_bound_that_is_another_parameter():
    case = case_of(lambda: pm.Uniform("b", 0, pm.Gamma("a", 2, 1)))
    assert_same(case.exact.marginal("b"), stats.expon())


def test_two_distant_modes():
    case = case_of(lambda: pm.NormalMixture("x", [0.3, 0.7], [0, 200], [1, 2]))
    assert case.exact.marginal("x").cdf([0, 100, 200]) == pytest.approx([0.15, 0.3, 0.65], abs=1e-6)


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: pm.Poisson("k", 3), "k is discrete"),
        (lambda: pm.Normal("x", shape=4), "4 scalar parameters"),
        (lambda: pm.Dirichlet("x", [1, 2, 3]), "simplex"),
        (lambda: pm.HalfFlat("x"), "does not converge"),
        (lambda: pm.Potential("p", -pm.math.log1p(pm.HalfFlat("x"))), "does not converge"),
        (lambda: pm.Normal("y", pm.Flat("a") + pm.Flat("b"), observed=1), "does not converge"),
        (lambda: pm.Binomial("y", 5, logit_p=pm.Flat("a") + pm.Flat("b") * DOSES, observed=[0, 0, 5, 5]), "converge"),
    ],
)
def test_refusals_give_the_reason(build, reason):
    with pytest.raises(twofold.InputError, match=reason):
        case_of(build)
