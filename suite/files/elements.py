"""Gathering flat columns such as theta[1] and Sigma.1.2 into variables."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from twofold.analytic.inputs import Array
from twofold.errors import InputError, require

Draws = dict[str, Array]
Index = tuple[int, ...]

DIVERGING = "diverging"
_DIVERGENCE_FLAGS = {DIVERGING, "divergent", "divergent__", "n_divergent__", "numerical_error"}
# Turing's. Stan's all end in two underscores.
_STATISTICS = {
    "acceptance_rate", "hamiltonian_energy", "hamiltonian_energy_error", "is_accept", "log_density",
    "logjoint", "loglikelihood", "logprior", "lp", "max_hamiltonian_energy_error", "n_steps",
    "nom_step_size", "step_size", "tree_depth",
}  # fmt: skip
# R turns theta[1] into theta.1. with a final dot.
_ELEMENT = re.compile(r"(.+?)(\[ *\d{1,9}(?: *, *\d{1,9})* *\]|(?:\.\d{1,9})+\.?)")


def is_wanted(name: str) -> bool:
    return name in _DIVERGENCE_FLAGS or not (name.endswith("__") or name in _STATISTICS)


def gather(columns: Iterable[tuple[str, Array]]) -> Draws:
    """Columns shaped (chain, draw) become variables shaped (chain, draw, ...)."""
    variables: dict[str, dict[Index, Array]] = defaultdict(dict)
    for label, values in columns:
        name, index = _parse(label)
        require(index not in variables[name], f"{label} appears twice. Keep one.")
        variables[name][index] = values != 0 if name == DIVERGING else values
    require(variables.keys() - {DIVERGING}, "It holds no variables. Save the parameters' draws in it.")
    return {name: _assemble(name, elements) for name, elements in variables.items()}


def _parse(label: str) -> tuple[str, Index]:
    if match := _ELEMENT.fullmatch(label):
        return match[1], tuple(map(int, re.findall(r"\d+", match[2])))
    return DIVERGING if label in _DIVERGENCE_FLAGS else label, ()


def _assemble(name: str, elements: dict[Index, Array]) -> Array:
    require(
        len(set(map(len, elements))) == 1,
        f"The columns of {name} differ in their number of indices. Rename or remove the odd ones.",
    )
    if () in elements:
        return elements[()]
    # Counting never starts above 1, so a lost first element leaves a gap or a short variable.
    first = min(1, *map(min, elements))
    shape = [max(axis) + 1 - first for axis in zip(*elements, strict=True)]
    if math.prod(shape) > len(elements):
        axes = [range(first, first + min(size, len(elements) + 1)) for size in shape]
        gap = next(index for index in itertools.product(*axes) if index not in elements)
        raise InputError(f"{name}[{','.join(map(str, gap))}] is missing. Save every element of {name}.")
    stacked = np.stack([elements[index] for index in sorted(elements)], axis=-1)
    return stacked.reshape(*stacked.shape[:2], *shape)
