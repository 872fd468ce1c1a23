import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="The normal model and its priors")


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
    # 2. The normal model and its priors

    Let $y_i \sim \mathrm{N}(\mu, \sigma^2)$ with $p(\mu, \sigma^2) \propto 1/\sigma^2$. The posterior comes apart
    into two distributions that we can draw from in turn:

    $$\sigma^2 \mid y \sim \text{Inv-}\chi^2(n - 1, s^2), \qquad
    \mu \mid \sigma^2, y \sim \mathrm{N}(\bar y, \sigma^2/n).$$

    So $\mu$ alone is a mixture of normals of different widths, which is a $t_{n-1}$. NUTS knows none of this: it
    sees only prior times likelihood.
    """)


@app.cell(hide_code=True)
def _(mo):
    n = mo.ui.slider(3, 10, value=6, label="observations", show_value=True, debounce=True)
    draws = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    normals = mo.ui.slider(
        steps=[1, 2, 5, 10, 25, 100, 1000], value=10, label="normals", show_value=True, debounce=True
    )
    mo.hstack([n, draws, normals], wrap=True)
    return draws, n, normals


@app.cell
def _(draws, mo, n, twofold):
    y = twofold.case("normal").inputs["y"][: n.value]
    flat = twofold.case("normal", y=y)
    report = flat.check(flat.sample(draws=draws.value, seed=1))
    mo.md(f"NUTS against the exact posterior, on {report.size:,} draws: **{report.verdict}**.")
    return flat, report, y


@app.cell
def _(figures, flat, mo, normals, report):
    mo.hstack([figures.two_steps(flat), figures.mixture(report, normals.value)], widths="equal")


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    A third step predicts: draw a new $y$ from the normal that each $(\mu, \sigma^2)$ describes (left).
    Pretending that $\sigma = s$ is known makes us too sure of $\mu$, most of all with few observations (right).
    """)


@app.cell
def _(figures, flat, mo, report, twofold, y):
    known = twofold.case("normal-known-variance", y=y, sigma=y.std(ddof=1))
    mo.hstack([figures.predictive(report), figures.compare({"σ known": known, "σ unknown": flat})], widths="equal")


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## Three priors

    The **conjugate** prior, $\mu \mid \sigma^2 \sim \mathrm{N}(\mu_0, \sigma^2/\kappa_0)$, acts like $\kappa_0$ earlier
    observations with mean $\mu_0$. The **independent** prior gives $\mu$ the fixed variance $15^2/\kappa_0$, and has
    no closed form. Both take $\sigma^2 \sim \text{Inv-}\chi^2(4, 15^2)$.
    The histograms are NUTS on the conjugate model.

    Drag $\mu_0$ far from the data. The conjugate model compromises on $\mu$, and explains the gap by a larger $\sigma$.
    The independent one tends to side with either the prior or the data.
    """)


@app.cell(hide_code=True)
def _(mo):
    mu0 = mo.ui.slider(40, 160, 5, value=90, label="prior mean μ₀", show_value=True, debounce=True)
    kappa0 = mo.ui.slider(
        steps=[0.1, 0.5, 1, 2, 5, 20], value=2, label="prior weight κ₀", show_value=True, debounce=True
    )
    length = mo.ui.slider(
        steps=[25, 100, 250, 1000, 2500], value=1000, label="draws a chain", show_value=True, debounce=True
    )
    mo.hstack([mu0, kappa0, length], wrap=True)
    return kappa0, length, mu0


@app.cell
def _(figures, flat, kappa0, length, mo, mu0, np, twofold, y):
    _shared = {"y": y, "mu0": mu0.value, "nu0": 4, "sigma0": 15}
    conjugate = twofold.case("normal-conjugate", kappa0=kappa0.value, **_shared)
    models = {
        "conjugate": conjugate.check(conjugate.sample(draws=length.value, seed=1)),
        "independent": twofold.case("normal-semiconjugate", tau0=15 / np.sqrt(kappa0.value), **_shared),
        "noninformative": flat,
    }
    mo.hstack([figures.compare(models, "mu"), figures.compare(models, "sigma")], widths="equal")


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## A right answer to the wrong question

    Newcomb timed light in 1882. On his scale, today's value is 33.0, well outside the posterior (left). And
    data simulated from the fitted model never look like his, which include a −44 (right).
    """)


@app.cell
def _(figures, mo, twofold):
    newcomb = twofold.case("newcomb")
    light = newcomb.check(newcomb.sample(seed=1))
    mo.vstack(
        [
            mo.hstack(
                [figures.measurements(newcomb, 33.0), figures.predictive_minimum(newcomb, light)], widths="equal"
            ),
            mo.md(f"The verdict on NUTS is **{light.verdict}**. The sampler is right and the model is wrong."),
        ]
    )
    return (newcomb,)


@app.cell(hide_code=True)
def _(mo):
    mo.md(r"""
    ## Exercises
    """)


@app.cell(hide_code=True)
def _(flat, mo, newcomb, np, twofold):
    _other = twofold.case("normal", y=[101, 96, 117, 88, 109, 104, 92, 111])
    _gap = flat.exact.sample(100_000, seed=1)["mu"] - _other.exact.sample(100_000, seed=2)["mu"]
    _kept = twofold.case("normal", y=newcomb.inputs["y"][newcomb.inputs["y"] > 0])

    def _interval(case, name):
        return "[{:.1f}, {:.1f}]".format(*case.exact.marginal(name).interval(0.95))

    mo.accordion(
        {
            "1. A made-up second group gives 101, 96, 117, 88, 109, 104, 92, 111. Is the first group's mean higher?": (
                f"The groups are independent, so draw each mean and subtract. The difference has 95% interval "
                f"[{np.quantile(_gap, 0.025):.1f}, {np.quantile(_gap, 0.975):.1f}], and is positive with probability "
                f"**{np.mean(_gap > 0):.2f}**."
            ),
            "2. Compare the 95% intervals for μ and for a new observation. Which would vanish with endless data?": (
                f"They are **{_interval(flat, 'mu')}** and **{_interval(flat, 'y_new')}**. Only the first: a new "
                "observation always brings its own σ."
            ),
            "3. Drop Newcomb's two negative values. Does the 95% interval now reach 33.0?": (
                f"No. It moves from {_interval(newcomb, 'mu')} to **{_interval(_kept, 'mu')}**. "
                "An error shared by all the measurements cannot be seen in their scatter."
            ),
        },
        multiple=True,
    )


if __name__ == "__main__":
    app.run()
