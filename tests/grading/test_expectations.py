"""What `expect` lets pass, and how it shows what it does not."""

import numpy as np
import pytest

from nnmech.grading import expect
from nnmech.grading.expectations import CheckFailed


def failure(*arguments, **options):
    with pytest.raises(CheckFailed) as caught:
        expect(*arguments, **options)
    return caught.value


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (float(np.float32(1.001) - np.float32(0.99)), 0.011),
        ([0.5, 3e-8], [0.5, 0.0]),
        (0.53, 0.5271),
        (12.3, 12.3456),
        (1235, 1234.56),
        (1.23e-7, 1.2345e-7),
        ([0.999, 0.001, 0.0], [0.9988, 0.0011, 0.0001]),
        (float(np.float32(2.718)), np.e),
        ([1.41, np.inf], [2**0.5, np.inf]),
        ({"rmse": 0.53, "name": "a"}, {"rmse": 0.5271, "name": "a"}),
    ],
)
def test_float32_and_sensible_rounding_pass(got, expected):
    expect(got, expected)


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (0.5, 0.5271),
        (0.52, 0.5271),
        (123, 123.4),
        (9.81 / 7, 9.80665 / 7),
        (100_001, 100_000),
        (12_340, 12_341),
        (0.0, 3e-5),
        (2e-7, 1e-7),
        ([210_000.0, 0.0], [210_000.0, 0.3]),
        ([2.1e11, 0.25], [2.1e11, 0.3]),
        ([210.0, 1.3e-5], [210.0, 1.2e-5]),
        ([210.0, 0.0], [210.0, 1.2e-5]),
        ([1.41, 5.0], [2**0.5, np.inf]),
        (np.nan, 1.5),
        (np.inf, 1.5),
    ],
)
def test_other_differences_fail(got, expected):
    failure(got, expected)


def test_a_named_mistake_is_not_taken_for_rounding():
    assert failure(3.14, np.pi, {"Use np.pi.": 3.14}).hint == "Use np.pi."


def test_a_rounded_mistake_gets_its_hint():
    assert failure(6.28, np.pi, {"Halve it.": 2 * np.pi}).hint == "Halve it."


def test_a_tighter_tolerance_is_taken_at_its_word():
    failure(3.14159, np.pi, rtol=1e-9)


LONG = np.arange(100.0)


@pytest.mark.parametrize(
    ("got", "expected", "telling"),
    [
        (12.0000000001, 12, "12.0000000001"),
        ([0.5, 0.1234567891], np.array([0.5, 0.1234567892]), "[1] is 0.1234567891"),
        (np.where(LONG == 50, -1, LONG), LONG, "[50] is -1.0"),
        ((LONG + (LONG == 50), 3), (LONG, 3), "[0, 50] is 51.0"),
        ({"a": LONG + (LONG == 50)}, {"a": LONG}, "['a', 50] is 51.0"),
        ([*"abcdefghijklmX"], [*"abcdefghijklmn"], "[13] is 'X'"),
        ("a" * 900 + "X", "a" * 900 + "b", "aX"),
    ],
)
def test_expected_and_got_never_print_alike(got, expected, telling):
    failed = failure(got, expected, rtol=1e-13, atol=0)
    assert telling in failed.got
    assert telling not in failed.expected
