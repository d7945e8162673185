"""What a check says about an answer, and how a failure is put into words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LONGEST = 600


class CheckFailed(AssertionError):
    """An answer is wrong. Every part is text for the student, and may be empty."""

    def __init__(
        self, hint: str = "", expected: str = "", got: str = "", error: str = ""
    ) -> None:
        self.hint, self.expected, self.got, self.error = hint, expected, got, error
        parts = {"expected": expected, "got": got, "error": error, "hint": hint}
        super().__init__("\n".join(f"{k}: {text}" for k, text in parts.items() if text))


def expect(
    got: object,
    expected: object,
    mistakes: Mapping[str, object] | None = None,
    *,
    what: str = "",
    hint: str = "",
    rtol: float = 1e-6,
    atol: float = 1e-9,
) -> None:
    """Fail the check unless `got` agrees with `expected`.

    Types do not matter, nor do axes of length one: a list agrees with an array, and a
    column with a flat vector.

    Args:
        got: What the answer returned, or a part of it.
        expected: A number, an array, text, or a tuple or dictionary of those.
        mistakes: Hints, each with the value that its mistake would lead to. The
            student gets the first whose value agrees with `got`.
        what: Names the value, such as ``"the slope"``, if it is only a part.
        hint: For a wrong value that none of the mistakes explains.
        rtol: The relative tolerance.
        atol: The absolute tolerance.

    Examples:
        >>> import numpy as np
        >>> from nnmech.grading import expect
        >>> expect([[12], [20]], np.array([12.0, 20.0]))
        >>> expect(3 + 4, 3 * 4, {"Multiply the sides.": 3 + 4})
        Traceback (most recent call last):
            ...
        nnmech.grading.expectations.CheckFailed: expected: 12
        got: 7
        hint: Multiply the sides.
    """
    if _agrees(got, expected, rtol, atol):
        return
    for explanation, value in (mistakes or {}).items():
        if _agrees(got, value, rtol, atol):
            hint = explanation
            break
    else:
        hint = _about_the_form(got, expected) or hint
    label = f"{what}: " if what else ""
    shown = show(expected), show(got)
    if shown[0] == shown[1]:
        hint = f"{hint} {_first_difference(got, expected, rtol, atol)}".strip()
    raise CheckFailed(hint, label + shown[0], label + shown[1])


def require(condition: object, hint: str, *, expected: str = "", got: str = "") -> None:
    """Fail the check unless `condition` holds: for what is not a comparison of values.

    Args:
        condition: True if the answer is right.
        hint: What is probably wrong, as a sentence for the student.
        expected: What should have been, such as ``"an RMSE below 0.5 MPa"``.
        got: What was instead. The student sees the returned value unless given.

    Examples:
        >>> from nnmech.grading import require
        >>> rmse = 0.8
        >>> require(rmse < 0.5, "Train for longer.", expected="an RMSE below 0.5 MPa")
        Traceback (most recent call last):
            ...
        nnmech.grading.expectations.CheckFailed: expected: an RMSE below 0.5 MPa
        hint: Train for longer.
    """
    if not condition:
        raise CheckFailed(hint, expected, got)


def numbers(
    got: object, shape: tuple[int, ...] = (), *, what: str = ""
) -> NDArray[np.float64]:
    """`got` as a float array of this shape, or a failed check if it is not one.

    Args:
        got: What the answer returned, or a part of it.
        shape: The shape that it must have, apart from axes of length one.
        what: Names the value, if it is only a part.

    Examples:
        >>> from nnmech.grading import numbers
        >>> numbers([[1], [2], [3]], shape=(3,))
        array([1., 2., 3.])
    """
    array, template = _as_numbers(got), np.zeros(shape)
    if array is None or array.squeeze().shape != template.squeeze().shape:
        label = f"{what}: " if what else ""
        hint = _about_the_form(got, template)
        raise CheckFailed(hint, label + _form(template), label + show(got))
    return array.reshape(shape)


def show(value: object) -> str:
    """A value as a student would write it, cut short if it is long."""
    with np.printoptions(threshold=24, edgeitems=2, legacy="1.25"):
        text = _write(value)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + " …"


def _write(value: object, depth: int = 0) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        style: Any = {"float_kind": lambda number: repr(float(f"{number:.6g}"))}
        text = np.array2string(value, separator=", ", formatter=style)
        shape = f" (shape {value.shape})" if "..." in text else ""
        return " ".join(text.split()).replace("[ ", "[") + shape
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, float):
        return repr(float(f"{value:.8g}"))
    if isinstance(value, list | tuple):
        if depth > 3:
            return "…"
        items = [_write(item, depth + 1) for item in value[:12]]
        if len(value) > 12:
            items.append(f"… ({len(value)} in all)")
        text = ", ".join(items)
        return f"[{text}]" if isinstance(value, list) else f"({text})"
    if callable(value) and hasattr(value, "__name__"):
        return f"<function {value.__name__}>".replace(" <lambda>", "")
    return repr(value)


def _as_numbers(value: Any) -> NDArray[np.float64] | None:
    try:
        array = np.asarray(value)
    except ValueError:  # Parts of unequal shape, such as a number beside [a number].
        parts = [_as_numbers(part) for part in value]
        squeezed = [part.squeeze() for part in parts if part is not None]
        if len(squeezed) < len(parts) or len({part.shape for part in squeezed}) > 1:
            return None
        array = np.array(squeezed)
    if array.dtype.kind == "c" and not array.imag.any():
        array = array.real
    return array.astype(float) if array.dtype.kind in "biuf" else None


def _agrees(got: Any, expected: Any, rtol: float, atol: float) -> bool:
    if (wanted := _as_numbers(expected)) is not None:
        found = _as_numbers(got)
        if found is None or found.squeeze().shape != wanted.squeeze().shape:
            return False
        with np.errstate(all="ignore"):
            return np.allclose(found.ravel(), wanted.ravel(), rtol, atol, True)
    if isinstance(expected, Mapping):
        return isinstance(got, Mapping) and all(
            key in got and _agrees(got[key], value, rtol, atol)
            for key, value in expected.items()
        )
    if isinstance(expected, list | tuple | np.ndarray):
        return (
            isinstance(got, list | tuple)
            and len(got) == len(expected)
            and all(
                _agrees(a, b, rtol, atol) for a, b in zip(got, expected, strict=True)
            )
        )
    return isinstance(got, str | None) and bool(got == expected)


def _form(array: NDArray[np.float64]) -> str:
    return "a single number" if array.size == 1 else f"numbers of shape {array.shape}"


def _about_the_form(got: object, expected: object) -> str:
    if got is None:
        return (
            "Nothing came back. End the function with `return`; printing is not enough."
        )
    found, wanted = _as_numbers(got), _as_numbers(expected)
    if wanted is None:
        return ""
    if found is None:
        return f"This should be {_form(wanted)}."
    if found.squeeze().shape != wanted.squeeze().shape:
        return f"This should be {_form(wanted)}, not {_form(found)}."
    return ""


def _first_difference(got: object, expected: object, rtol: float, atol: float) -> str:
    found, wanted = _as_numbers(got), _as_numbers(expected)
    if found is None or wanted is None or found.size != wanted.size:
        return ""
    found = found.reshape(wanted.shape)
    place = tuple(np.argwhere(~np.isclose(found, wanted, rtol, atol, True))[0].tolist())
    entry = f"Entry {list(place)}" if place else "It"
    return f"{entry} should be {float(wanted[place])!r}, not {float(found[place])!r}."
