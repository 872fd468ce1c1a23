"""Samplers with known faults, and correct controls, to teach with and to measure the checker by.

>>> from twofold.faults import FAULTS
>>> FAULTS["dependence-lost"].check(seed=1).verdict
'fail'
"""

from twofold.faults.recipe import Recipe
from twofold.faults.recipes import CONTROLS, FAULTS

__all__ = ["CONTROLS", "FAULTS", "Recipe"]
