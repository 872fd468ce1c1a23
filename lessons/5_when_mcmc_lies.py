import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="When MCMC lies")


@app.cell
def _():
    import marimo as mo
    import numpy as np
    from scipy import stats

    import twofold
    from twofold import figures

    return figures, mo, np, stats, twofold


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    # 5. When MCMC lies

    ## R-hat is fine, and the answer is wrong

    R-hat asks whether the chains agree with each other, and chains can agree on a mistake. Here is a common one:
    sample $\log \sigma^2$, and forget the Jacobian of that change of variable. The density is then off by a factor
    $1/\sigma^2$, and NUTS samples the wrong density beautifully.
    """)


@app.cell(hide_code=True)
def _(mo):
    n = mo.ui.slider(steps=[5, 10, 20, 66], value=10, label="observations", show_value=True, debounce=True)
    power = mo.ui.slider(0.75, 2, 0.25, value=1, label="stray power of 1/σ²", show_value=True, debounce=True)
    draws = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    mo.hstack([n, power, draws], wrap=True)
    return draws, n, power


@app.cell
def _(draws, mo, n, power, twofold):
    y = twofold.case("newcomb").inputs["y"][: n.value]
    right = twofold.case("normal", y=y)
    # With a vanishing kappa0 and sigma0, the conjugate prior is 1/σ² times (1/σ²) ** ((nu0 + 1) / 2).
    wrong = twofold.case("normal-conjugate", y=y, mu0=0, kappa0=1e-9, nu0=2 * power.value - 1, sigma0=1e-6)
    biased = right.check(wrong.sample(draws=draws.value, seed=1))
    mo.md(
        f"R-hat for σ is **{biased.summary['sigma']['mcmc']['r_hat']:.3f}**. Against the exact posterior: "
        f"**{biased.verdict}**{''.join(f', since {finding}' for finding in biased.findings[:1])}."
    )
    return biased, right


@app.cell
def _(biased, figures, mo):
    mo.hstack([figures.traces(biased, "sigma"), figures.convergence(biased, "sigma")], widths="equal")


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    The traces look healthy. But the error stops falling, and more draws only make us surer of the wrong answer.
    More *data* hide the bug, so test a sampler on small data sets.

    ## The model is right, and the sampler cannot get there

    In a hierarchical model, a small group sd $\tau$ squeezes every group mean into a narrow funnel. NUTS has one
    step size, which is too long for the neck: it usually stays out, and now and then gets stuck inside. Written in
    standardised effects, the same posterior has no neck.
    """)


@app.cell
def _(figures, mo, twofold):
    funnels = {}
    for _name in ("eight-schools-centered", "eight-schools"):
        _case = twofold.case(_name)
        funnels[_name] = _case.check(_case.sample(seed=1))
    mo.hstack(
        [
            mo.vstack(
                [
                    mo.md(f"`{_name}`: R-hat {_report.summary['tau']['mcmc']['r_hat']:.3f}, **{_report.verdict}**"),
                    figures.density(_report, "tau", log=True),
                ]
            )
            for _name, _report in funnels.items()
        ],
        widths="equal",
    )
    return (funnels,)


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## The draws are right, and the test lies

    A Kolmogorov-Smirnov test assumes independent draws. Take exact ones, and repeat each a few times, as a sampler does
    when it rejects moves. The distribution is still exactly right, but the CDF often strays past the dashed limits of a
    plain test. The shaded band uses the effective sample size.
    """)


@app.cell(hide_code=True)
def _(mo):
    repeats = mo.ui.slider(
        steps=[1, 2, 5, 10, 20], value=10, label="repeats of each draw", show_value=True, debounce=True
    )
    mo.hstack([repeats])
    return (repeats,)


@app.cell
def _(figures, mo, repeats, stats, twofold):
    example = twofold.case("normal")

    def sticky(seed):
        exact = example.exact.sample(4000 // repeats.value, seed)
        return {name: values.repeat(repeats.value).reshape(4, 1000) for name, values in exact.items()}

    def plain_ks(values):
        return stats.kstest(values["mu"].ravel(), example.exact.marginal("mu").cdf, method="asymp").pvalue

    slow = example.check(sticky(seed=1))
    mo.vstack(
        [
            mo.md(
                f"For μ, plain KS gives p = **{plain_ks(slow.values):.2g}**. At the effective size of "
                f"{slow.ks['mu'].ess:,.0f} draws, p = **{slow.ks['mu'].p_value:.2g}**."
            ),
            mo.hstack([figures.ecdf(slow, "mu"), figures.convergence(slow, "mu")], widths="equal"),
        ]
    )
    return plain_ks, sticky


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## Exercises
    """)


@app.cell(hide_code=True)
def _(mo, np, plain_ks, repeats, stats, sticky):
    _rejected = np.mean([plain_ks(sticky(_seed)) < 0.05 for _seed in range(100)])
    mo.accordion(
        {
            "1. Repeat the last experiment 100 times. How often does plain KS reject correct draws at the 5% level?": (
                f"In **{_rejected:.0%}** of runs. Repeating each draw k times multiplies the KS statistic by √k, which "
                f"predicts {stats.kstwobign.sf(stats.kstwobign.isf(0.05) / np.sqrt(repeats.value)):.0%}."
            )
        }
    )


@app.cell(hide_code=True)
def _(biased, funnels, mo, np, right):
    _low, _high = np.quantile(biased.values["mu"], [0.025, 0.975])
    _funnel = funnels["eight-schools-centered"]
    mo.accordion(
        {
            "2. How much probability does the first sampler's 95% interval for μ really hold?": (
                f"[{_low:.1f}, {_high:.1f}] holds **{right.exact.probability('mu', _low, _high):.1%}**."
            ),
            "3. How probable is τ < 1, meaning that the schools hardly differ? What does the funnel's sampler say?": (
                f"Exactly **{_funnel.exact.probability('tau', high=1):.3f}**. The draws say "
                f"{np.mean(_funnel.values['tau'] < 1):.3f}."
            ),
        },
        multiple=True,
    )


if __name__ == "__main__":
    app.run()
