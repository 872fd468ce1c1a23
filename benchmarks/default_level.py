"""False alarms at `check`'s default level of 0.001, on 20,000 cheap runs of correct samplers."""

from twofold.faults import CONTROLS
from twofold.parallel import on_all_cores

NAMES, RUNS, BLOCK = ["independent", "ar(-0.5)", "ar(0.9)", "metropolis"], 5000, 100


def alarms(job):
    name, start = job
    return sum(CONTROLS[name].check(seed=seed).verdict == "fail" for seed in range(start, start + BLOCK))


if __name__ == "__main__":
    for name in NAMES:
        count = sum(on_all_cores(alarms, [(name, start) for start in range(0, RUNS, BLOCK)], name))
        print(f"{name}: {count} false alarms in {RUNS:,} runs", flush=True)
