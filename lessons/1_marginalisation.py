import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Marginalisation")


@app.cell
def _():
    import marimo as mo
    import numpy as np

    import twofold
    from twofold import figures

    return figures, mo, np, twofold


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    # 1. Marginalisation

    A model usually has more unknowns than we care about. Here we want the mean $\mu$ of some measurements,
    and their variance $\sigma^2$ is a nuisance. We do not fix it at a best guess. We average over it:

    $$p(\mu \mid y) = \int p(\mu \mid \sigma^2, y)\, p(\sigma^2 \mid y)\, d\sigma^2.$$

    Take $y_i \sim \mathrm{N}(\mu, \sigma^2)$, with independent priors $\mu \sim \mathrm{N}(\mu_0, 10^2)$ and
    $\sigma^2 \sim \text{Inv-}\chi^2(4, 15^2)$. The data are near 118. If $\sigma^2$ is small they are precise, and
    $\mu$ is near them; if it is large, the prior wins. So the two parameters depend on each other.
    """)


@app.cell(hide_code=True)
def _(mo):
    n = mo.ui.slider(2, 10, value=10, label="observations", show_value=True, debounce=True)
    mu0 = mo.ui.slider(60, 140, 5, value=80, label="prior mean μ₀", show_value=True, debounce=True)
    draws = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    slices = mo.ui.slider(1, 20, value=4, label="slices", show_value=True, debounce=True)
    mo.hstack([n, mu0, draws, slices], justify="start", gap=2, wrap=True)
    return draws, mu0, n, slices


@app.cell
def _(draws, mo, mu0, n, twofold):
    y = twofold.case("normal").inputs["y"][: n.value]
    case = twofold.case("normal-semiconjugate", y=y, mu0=mu0.value, tau0=10, nu0=4, sigma0=15)
    report = case.check(case.sample(draws=draws.value, seed=1))
    mo.md(f"NUTS against the exact posterior, on {report.size:,} draws: **{report.verdict}**.")
    return case, report


@app.cell
def _(figures, mo, report, slices):
    mo.hstack([figures.marginalisation(report, slices.value), figures.joint(report)], widths="equal", align="center")


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    **Left: the integral.** Each line across the joint density is one conditional $p(\mu \mid \sigma^2, y)$.
    Below, each is scaled by the probability of its band of $\sigma^2$, and they are added up. One slice is
    the best guess, and is too narrow. A handful is nearly exact.

    **Right: the shortcut.** With draws of both parameters there is nothing to integrate. Ignore $\sigma^2$, and
    the values of $\mu$ that remain are draws from its marginal: the histogram along the top.

    Move $\mu_0$ to 120, where prior and data agree, and the tilt disappears.

    ## Exercises

    The answers follow the sliders.
    """)


@app.cell(hide_code=True)
def _(case, mo, np, report):
    _mu, _sigma2 = report.values["mu"], report.values["sigma2"]
    _given = case.exact.conditional("mu", sigma2=_sigma2)
    _guess = case.exact.conditional("mu", sigma2=case.exact.marginal("sigma2").median())
    _low, _high = _guess.interval(0.95)
    _within, _between = np.mean(_given.var()), np.var(_given.mean())
    mo.accordion(
        {
            "1. Find Pr(μ > 100 | y) by counting draws, by averaging conditionals, and exactly.": (
                f"Counting gives {np.mean(_mu > 100):.4f}. Averaging Pr(μ > 100 | σ², y) over the draws of σ² gives "
                f"{np.mean(_given.sf(100)):.4f}. The exact value is **{case.exact.probability('mu', low=100):.4f}**."
            ),
            "2. Fix σ² at its median and take a 95% interval for μ. How much probability does it really hold?": (
                f"The interval is [{_low:.1f}, {_high:.1f}], and holds "
                f"**{case.exact.probability('mu', _low, _high):.1%}**."
            ),
            "3. Split the variance of μ into the part within slices and the part between them.": (
                f"The mean conditional variance is {_within:.1f} and the variance of the conditional means is "
                f"{_between:.1f}. They add to {_within + _between:.1f}; the exact variance is "
                f"**{case.exact.marginal('mu').var():.1f}**."
            ),
        },
        multiple=True,
    )


if __name__ == "__main__":
    app.run()
