from functools import partial

import pytest
from toy import metropolis

import twofold


def test_one_line():
    twofold.assert_sampler(metropolis, ["normal", "multinomial", "bioassay"])


def test_each_case(twofold_assert):
    twofold_assert(metropolis)


def test_a_subtle_bug_is_caught():
    # Accepting a little too readily makes every standard deviation about 5% too large.
    with pytest.raises(AssertionError, match="too wide"):
        twofold.assert_sampler(partial(metropolis, temperature=1.1), "normal", draws=20_000)
