"""Let samplers work near 0 on a scale of 1, while models keep the data's own units.

These are PyMC transforms, so they change the sampler's coordinates and never the posterior: a poor
centre or scale costs only speed. All numbers enter as data, so a compiled model can be reused.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike, NDArray
from pymc.logprob.transforms import Transform

from twofold.models.setting import Setting

Array = NDArray[Any]
Tensor = Any  # a PyTensor variable


def as_data(**values: ArrayLike) -> list[Tensor]:
    """Register each value as a `pm.Data` of the open model."""
    return [pm.Data(name, np.asarray(value, dtype=float)) for name, value in values.items()]


class Around(Transform):
    """value = centre + scale * x. After PyMC's default transform, `value` is a log or a logit."""

    name = "scaled"
    ndim_supp = 0

    def __init__(self, centre: ArrayLike, scale: ArrayLike) -> None:
        self.centre, self.scale = _setting(centre), _setting(scale)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return (value - self.centre) / self.scale

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.centre + self.scale * value

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value) + pt.log(self.scale)


class VectorAround(Transform):
    """value = centre + basis @ x, for entries that are correlated."""

    name = "scaled"
    ndim_supp = 1

    def __init__(self, centre: ArrayLike, basis: Array) -> None:
        self.centre, self.basis, self.inverse = (
            _setting(centre),
            _setting(basis),
            _setting(np.linalg.inv(basis)),
        )
        self.log_det = _setting(np.linalg.slogdet(basis).logabsdet)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return (self.inverse * (value - self.centre)[..., None, :]).sum(axis=-1)

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.centre + (self.basis * value[..., None, :]).sum(axis=-1)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.log_det


class CovarianceAround(Transform):
    """A covariance matrix near chol @ chol.T: its Cholesky factor is chol @ inverse(T).

    T is lower triangular, and holds scale * x with the diagonal exponentiated.
    """

    name = "scaled"
    ndim_supp = 1

    def __init__(self, chol: Array, scale: float) -> None:
        self.d = d = len(chol)
        self.rows, self.columns = np.tril_indices(d)
        self.diagonal = self.rows == self.columns
        self.chol, self.scale = _setting(chol), _setting(scale)
        self.constant = _setting(d * np.log(2) + (d + 1) * np.log(np.diag(chol)).sum() + len(self.rows) * np.log(scale))

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        triangle = pt.linalg.solve_triangular(pt.linalg.cholesky(value), self.chol, lower=True)
        entries = triangle[..., self.rows, self.columns]
        return pt.where(self.diagonal, pt.log(abs(entries)), entries) / self.scale

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        entries = self.scale * value
        entries = pt.where(self.diagonal, pt.exp(entries * self.diagonal), entries)
        triangle = pt.zeros((*value.shape[:-1], self.d, self.d))[..., self.rows, self.columns].set(entries)
        root = pt.linalg.solve_triangular(triangle.mT, self.chol.mT, lower=False).mT
        root.tag.lower_triangular = True  # lets PyTensor drop any later cholesky()
        return root @ root.mT

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        powers = self.diagonal * (2 * self.d - self.rows)
        return self.constant - self.scale * (powers * value).sum(axis=-1)


def _setting(value: ArrayLike) -> Tensor:
    return Setting(value)()
