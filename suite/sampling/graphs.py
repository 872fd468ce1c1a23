"""A PyMC model's log density as a function of one vector."""

import math
from collections.abc import Mapping

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.model.transform.conditioning import remove_value_transforms
from pytensor.graph import graph_replace

from twofold.errors import require
from twofold.sampling.compiler import Compiled
from twofold.sampling.fingerprint import Tensor

Shapes = Mapping[str, tuple[int, ...]]


def for_sampling(model: pm.Model, shapes: Shapes) -> Compiled:
    """On unconstrained positions, with its gradient. The extras are the parameters named in `shapes`."""
    parameters = [model[name] for name in shapes]

    def build(x: Tensor) -> list[Tensor]:
        logp, *values = on_vector(model, [model.logp(), *model.replace_rvs_by_values(parameters)], x)
        for (name, shape), value in zip(shapes.items(), values, strict=True):
            found = _shape_of(value, x)
            require(found == shape, f"{name} has shape {found} in the PyMC model, but {shape} in the exact twin.")
        return [logp, pt.concatenate([value.ravel() for value in values])]

    identity, layout = _identity(model)
    return Compiled(
        identity + parameters,
        (layout, [*shapes.values()]),
        build,
        size_of(free_shapes(model)),
        size_of(shapes),
    )


def for_quadrature(model: pm.Model) -> Compiled:
    """On the free variables' own values, and NaN outside the range of their transforms."""

    def build(x: Tensor) -> list[Tensor]:
        bare = remove_value_transforms(model)
        own = {rv: bare.rvs_to_values[bare[rv.name]] for rv in model.free_RVs}
        # A transform can be the only place where a constraint, such as an order, is stated.
        reachable = [
            pt.switch(pt.isnan(transform.forward(own[rv], *bare[rv.name].owner.inputs)).any(), np.nan, 0)
            for rv in model.free_RVs
            if (transform := model.rvs_to_transforms[rv])
        ]
        return [*on_vector(bare, [sum(bare.replace_rvs_by_values(reachable), bare.logp())], x), pt.zeros(0)]

    identity, layout = _identity(model)
    return Compiled(identity, layout, build, size_of(free_shapes(model)), gradient=False)


def size_of(shapes: Shapes) -> int:
    return sum(map(math.prod, shapes.values()))


def free_shapes(model: pm.Model) -> Shapes:
    """The shape of each unconstrained variable."""
    static = {value.name: value.type.shape for value in model.value_vars}
    if all(None not in shape for shape in static.values()):
        return static
    point = model.initial_point(random_seed=0)
    return {name: point[name].shape for name in static}


def _identity(model: pm.Model) -> tuple[list[Tensor], object]:
    """Graphs and facts that determine the model's log density, and are much quicker to get."""
    transforms = [
        method(model.rvs_to_values[rv], *rv.owner.inputs)
        for rv in model.free_RVs
        if (transform := model.rvs_to_transforms[rv])
        for method in (transform.backward, transform.log_jac_det)
    ]
    roles = [model.free_RVs, model.observed_RVs, model.potentials, transforms]
    graphs = [graph for role in roles for graph in role] + [model.rvs_to_values[rv] for rv in model.basic_RVs]
    return graphs, ([len(role) for role in roles], [*free_shapes(model).values()])


def on_vector(model: pm.Model, graphs: list[Tensor], x: Tensor) -> list[Tensor]:
    """The graphs, with the model's unconstrained variables read from one vector."""
    replacements, start = {}, 0
    for value, shape in zip(model.value_vars, free_shapes(model).values(), strict=True):
        piece = x[start : start + math.prod(shape)].reshape(shape) if shape else x[start]
        replacements[value], start = piece.astype(value.dtype), start + math.prod(shape)
    return graph_replace(graphs, replacements, strict=False)


def _shape_of(value: Tensor, x: Tensor) -> tuple[int, ...]:
    if None not in value.type.shape:
        return value.type.shape
    return tuple(value.shape.eval({x: np.zeros(x.type.shape)}, mode="FAST_COMPILE", on_unused_input="ignore").tolist())
