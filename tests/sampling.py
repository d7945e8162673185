"""Trials of every page or exercise, of which `make test` runs only a few."""

import pytest


def sampled(cases, *sample):
    """Parameters for a test. Those outside `sample` wait for `make test-long`."""
    assert set(sample) <= set(cases), "the sample names a case that is gone"
    return [
        pytest.param(case, marks=() if case in sample else pytest.mark.long)
        for case in cases
    ]
