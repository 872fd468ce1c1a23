"""Numbers inside a transform that a compiled model can still swap, as it can swap `pm.Data`."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph import Apply, Op, node_rewriter
from pytensor.tensor.rewriting.basic import register_specialize


class Setting(Op):
    """A constant that stays recognisable until compile time. PyMC allows no `pm.Data` in a transform."""

    def __init__(self, value: ArrayLike) -> None:
        self.value = np.array(value, dtype=float, order="C")

    def make_node(self) -> Apply:
        return Apply(self, [], [pt.tensor(dtype="float64", shape=self.value.shape)])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = self.value.copy()

    def do_constant_folding(self, fgraph: Any, node: Apply) -> bool:
        return False


def _as_constant(fgraph: Any, node: Apply) -> list[Any]:
    return [pt.constant(node.op.value)]


register_specialize(node_rewriter([Setting])(_as_constant), name="twofold_setting_as_constant")
