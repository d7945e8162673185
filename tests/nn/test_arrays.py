import numpy as np
import pytest

from nnmech.nn.arrays import rms


@pytest.mark.parametrize("unit", [0, 1e-300, 1e-160, 1, 1e160, 1e300, np.inf])
def test_the_rms_neither_overflows_nor_underflows(unit):
    assert rms(np.array([1.0, -7.0]) * unit) == pytest.approx(5 * unit, 1e-14, abs=0)
