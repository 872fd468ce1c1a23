import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="No closed form")


@app.cell
def _():
    import marimo as mo
    import numpy as np
    from scipy import special

    import twofold
    from twofold import figures

    return figures, mo, np, special, twofold


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    # 4. No closed form

    Four groups of five animals were given a compound at log doses $x_i$, and $y_i$ of each group died:

    $$y_i \sim \mathrm{Bin}\big(5, \mathrm{logit}^{-1}(\alpha + \beta x_i)\big).$$

    No standard family is conjugate to this. With two parameters we can still integrate numerically, to many digits,
    and that is what "exact" means here. With twenty we could not, and only MCMC would be left.

    The prior is flat, or else independent normals about 0 with the sd that you choose.
    """)


@app.cell(hide_code=True)
def _(mo, twofold):
    book = twofold.case("bioassay").inputs
    deaths = mo.ui.array(
        [
            mo.ui.slider(0, 5, value=int(_y), label=f"deaths at {_x}", show_value=True, debounce=True)
            for _x, _y in zip(book["dose"], book["deaths"], strict=True)
        ]
    )
    flat = mo.ui.switch(value=True, label="flat prior")
    sd = mo.ui.slider(steps=[1, 2, 5, 10, 20], value=10, label="or normal, with sd", show_value=True, debounce=True)
    draws = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    mo.vstack(
        [
            deaths.hstack(justify="start", gap=2, wrap=True),
            mo.hstack([flat, sd, draws], justify="start", gap=2, wrap=True),
        ]
    )
    return book, deaths, draws, flat, sd


@app.cell
def _(book, deaths, flat, mo, np, sd, twofold):
    _prior = {"prior_mean": [0, 0], "prior_cov": sd.value**2 * np.eye(2)}
    try:
        case = twofold.case("bioassay", **{**book, "deaths": deaths.value}, **({} if flat.value else _prior))
    except twofold.InputError as error:
        mo.stop(True, mo.callout(f"{error} Here, switch the flat prior off.", kind="warn"))
    return (case,)


@app.cell
def _(case, draws, mo):
    report = case.check(case.sample(draws=draws.value, seed=1))
    mo.md(f"NUTS against quadrature, on {report.size:,} draws: **{report.verdict}**.")
    return (report,)


@app.cell
def _(case, figures, mo, report):
    mo.hstack(
        [figures.dose_response(case, report), figures.density(report, "ld50"), figures.normal_approximation(report)],
        widths="equal",
        align="center",
    )


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    Each draw of $(\alpha, \beta)$ is a curve, and crosses one half at $-\alpha/\beta$: the **LD50**, which makes sense
    only if $\beta > 0$. Slopes near zero throw it far out, so it has quantiles but no mean.

    A normal fitted at the mode is a cheap substitute for all this, but it is symmetric and the posterior is not
    (right; the regions hold 50% and 95%).

    Now set the deaths to 0, 0, 5, 5. Every steeper curve fits better, and under a flat prior there is no posterior at
    all. A sampler would still return numbers.

    ## Learning by stages

    Back to the real data, with a proper prior that expects the compound to be harmful. Each dose's posterior is the
    prior for the next, and the end is the same as taking all four at once. The outlines hold 80%.
    """)


@app.cell(hide_code=True)
def _(mo):
    stages = mo.ui.slider(1, 4, value=3, label="doses seen", show_value=True, debounce=True)
    mo.hstack([stages])
    return (stages,)


@app.cell
def _(book, figures, stages, twofold):
    _so_far = {name: column[: stages.value] for name, column in book.items()}
    figures.dose_by_dose(twofold.case("bioassay", **_so_far, prior_mean=[0, 10], prior_cov=[[4, 12], [12, 100]]))


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## Exercises
    """)


@app.cell(hide_code=True)
def _(case, mo, np, report, special):
    _alpha, _beta = report.values["alpha"], report.values["beta"]
    _risk = special.expit(_alpha - 0.5 * _beta)
    _plug_in = special.expit(_alpha.mean() - 0.5 * _beta.mean())
    _low, _high = case.exact.marginal("ld50").interval(0.95)
    _harmless = case.exact.probability("beta", high=0)
    mo.accordion(
        {
            "1. Give a 95% interval for LD50. How much of the MCMC sample falls in it?": (
                f"Exactly, **[{_low:.3f}, {_high:.3f}]**. It holds "
                f"{np.sum((report.values['ld50'] > _low) & (report.values['ld50'] < _high)):,} of the "
                f"{np.sum(_beta > 0):,} draws with β > 0."
            ),
            "2. What is the chance that a new animal dies at log dose −0.5? Can you just plug in the means?": (
                f"Averaged over the draws it is **{_risk.mean():.3f}**. The curve of the mean α and β gives "
                f"{_plug_in:.3f}: the average of a curve is not the curve of the averages."
            ),
            "3. What is the probability that the compound does no harm, β ≤ 0? Could the draws have told you?": (
                f"It is **{_harmless:.2g}**, and {np.sum(_beta <= 0):,} of {report.size:,} draws have β ≤ 0. "
                "Draws cannot measure a probability much below one over their number."
            ),
        },
        multiple=True,
    )


if __name__ == "__main__":
    app.run()
