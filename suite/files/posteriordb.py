"""posteriordb's JSON: a list of chains, each mapping element names to lists of draws."""

import numpy as np

from twofold.analytic.inputs import Array
from twofold.errors import require
from twofold.files.elements import Draws, gather, is_wanted
from twofold.files.json_text import json_numbers, parse_json

_FORM = 'Write a list of chains, such as [{"mu": [0.1, 0.2], "theta[1]": [3, 4]}, ...].'


def posteriordb_draws(text: str) -> Draws:
    chains = parse_json(text)
    require(
        isinstance(chains, list) and chains and all(isinstance(chain, dict) for chain in chains),
        f"This JSON is not in posteriordb's format for draws. {_FORM}",
    )
    names = [name for name in dict.fromkeys(name for chain in chains for name in chain) if is_wanted(name)]
    columns: dict[str, list[Array]] = {name: [] for name in names}
    for number, chain in enumerate(chains, 1):
        for name in names:
            require(name in chain, f"Chain {number} has no {name}. Save the same variables in every chain.")
            values = json_numbers(f"In chain {number}, {name}", chain[name])
            require(values.ndim == 1 and values.size, f"{name} is not a list of draws. {_FORM}")
            columns[name].append(values)
            length = len(columns[names[0]][0])
            require(
                len(values) == length,
                f"{name} has {len(values):,} draws in chain {number}, but {names[0]} has {length:,} "
                "in chain 1. Give chains of equal length.",
            )
    return gather((name, np.stack(values)) for name, values in columns.items())
