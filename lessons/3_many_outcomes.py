import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Many outcomes")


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
    # 3. Many outcomes

    ## Counts in categories

    A 1988 poll found 727 voters for Bush, 583 for Dukakis and 137 for neither. The three shares $\theta$ sum to 1,
    so they live in a triangle. With a Dirichlet prior, updating is addition:

    $$y \sim \mathrm{Multinomial}(n, \theta), \quad \theta \sim \mathrm{Dirichlet}(\alpha)
    \quad\Longrightarrow\quad \theta \mid y \sim \mathrm{Dirichlet}(\alpha + y).$$

    The first slider shrinks the poll and keeps its proportions. How many voters does it take to be sure who leads?
    """)


@app.cell(hide_code=True)
def _(mo):
    voters = mo.ui.slider(steps=[10, 30, 100, 300, 1447], value=100, label="voters", show_value=True, debounce=True)
    alpha = mo.ui.slider(steps=[0.5, 1, 2, 5, 20, 100], value=1, label="prior count α", show_value=True, debounce=True)
    draws = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    mo.hstack([voters, alpha, draws], wrap=True)
    return alpha, draws, voters


@app.cell
def _(alpha, draws, mo, np, twofold, voters):
    _full = twofold.case("multinomial")
    counts = np.round(_full.inputs["counts"] * voters.value / _full.inputs["counts"].sum())
    poll = twofold.case("multinomial", counts=counts, concentration=alpha.value)
    poll.labels = _full.labels
    shares = poll.check(poll.sample(draws=draws.value, seed=1))
    mo.md(f"NUTS against the exact posterior, on {shares.size:,} draws: **{shares.verdict}**.")
    return poll, shares


@app.cell
def _(figures, mo, shares):
    mo.hstack([figures.simplex(shares), figures.contrast(shares)], widths="equal", align="center")


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## Measurements in columns

    Ten patients each slept with no drug, with hyoscyamine and with hyoscine. Their hours form a vector
    $y_i \sim \mathrm{N}(\mu, \Sigma)$. The conjugate prior is last lesson's with matrices: $\Sigma$ is inverse-Wishart,
    and $\mu \mid \Sigma \sim \mathrm{N}(\mu_0, \Sigma/\kappa_0)$. Then $\mu \mid y$ is a multivariate $t$.

    To **ignore** a mean, delete its row and column: the solid ellipses, which hold 50% and 95%. To **learn** it, slice
    there: the dashed ones. The columns are correlated, so news of one mean moves the others.
    """)


@app.cell(hide_code=True)
def _(mo):
    patients = mo.ui.slider(3, 10, value=10, label="patients", show_value=True, debounce=True)
    kappa0 = mo.ui.slider(steps=[0.1, 0.5, 2, 10, 50], value=2, label="prior weight κ₀", show_value=True, debounce=True)
    hours = mo.ui.slider(3, 8, 0.5, value=7, label="given μ[hyoscine]", show_value=True, debounce=True)
    length = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    mo.hstack([patients, kappa0, length, hours], justify="start", gap=2, wrap=True)
    return hours, kappa0, length, patients


@app.cell
def _(kappa0, length, mo, patients, twofold):
    _all = twofold.case("mvn-conjugate")
    sleep = twofold.case(
        "mvn-conjugate", **{**_all.inputs, "y": _all.inputs["y"][: patients.value], "kappa0": kappa0.value}
    )
    sleep.labels = _all.labels
    means = sleep.check(sleep.sample(draws=length.value, seed=1))
    mo.md(f"NUTS against the exact posterior, on {means.size:,} draws: **{means.verdict}**.")
    return (means,)


@app.cell
def _(figures, hours, means, mo):
    mo.hstack(
        [figures.ellipses(means, given={"mu[2]": hours.value}), figures.density(means, "Sigma[0,2]")],
        widths="equal",
        align="center",
    )


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## Exercises
    """)


@app.cell(hide_code=True)
def _(means, mo, np, poll, twofold):
    _before = poll.exact.sample(50_000, seed=1)["theta"]
    _after = twofold.case("multinomial", counts=[230, 220, 50]).exact.sample(50_000, seed=2)["theta"]
    _swing = _after[:, 0] - _before[:, 0]
    _mu, _Sigma = means.values["mu"], means.values["Sigma"]
    _gain = _mu[..., 2] - _mu[..., 0]
    _unpaired = np.hypot(_mu[..., 2].std(), _mu[..., 0].std())
    _rho = _Sigma[..., 0, 2] / np.sqrt(_Sigma[..., 0, 0] * _Sigma[..., 2, 2])
    mo.accordion(
        {
            "1. A later poll, made up, counts 230, 220 and 50. Has Bush's share fallen?": (
                f"Draw from each poll's posterior and subtract. The change is {_swing.mean():+.3f} with sd "
                f"{_swing.std():.3f}, and is a fall with probability **{np.mean(_swing < 0):.2f}**."
            ),
            "2. How much sleep does hyoscine add? What if you forgot that the patients are the same?": (
                f"It adds **{_gain.mean():.2f}** hours with sd {_gain.std():.2f}. Treating the two means as "
                f"independent would give an sd of {_unpaired:.2f}."
            ),
            "3. Give a 95% interval for the correlation between control and hyoscine.": (
                "Compute it within each draw of Σ: "
                f"**[{np.quantile(_rho, 0.025):.2f}, {np.quantile(_rho, 0.975):.2f}]**."
            ),
        },
        multiple=True,
    )


if __name__ == "__main__":
    app.run()
