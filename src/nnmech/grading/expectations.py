"""What a check says about an answer, and how a failure is put into words."""

from collections.abc import Mapping
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnmech.grading.tolerances import Comparison, nearly, within

_LONGEST = 600
_RTOL = 1e-6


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
    rtol: float = _RTOL,
    atol: float = 1e-9,
) -> None:
    """Fail the check unless `got` agrees with `expected`.

    Types do not matter, nor do axes of length one: a list agrees with an array, and a
    column with a flat vector. Beyond the tolerances, a value also agrees if it is as
    near as float32 allows, or is the right value sensibly rounded: to three significant
    digits (four for a whole number), or to two or more decimals that leave the largest
    entry two digits. That never excuses a wrong count, or one of the `mistakes`.

    Args:
        got: What the answer returned, or a part of it.
        expected: A number, an array, text, or a tuple or dictionary of those.
        mistakes: Hints, each with the value that its mistake would lead to. The
            student gets the first whose value agrees with `got`.
        what: Names the value, such as ``"the slope"``, if it is only a part.
        hint: For a wrong value that none of the mistakes explains. It must be true of
            every such value.
        rtol: The relative tolerance. One below the default allows neither float32 nor
            rounding.
        atol: The absolute tolerance.

    Examples:
        >>> import numpy as np
        >>> from nnmech.grading import expect
        >>> expect([[12], [20]], np.array([12.0, 20.0]))
        >>> expect(0.667, 2 / 3)
        >>> expect(3 + 4, 3 * 4, {"Multiply the sides.": 3 + 4})
        Traceback (most recent call last):
            ...
        nnmech.grading.expectations.CheckFailed: expected: 12
        got: 7
        hint: Multiply the sides.
    """
    strict = partial(within, rtol=rtol, atol=atol)
    lenient = partial(nearly, rtol=rtol, atol=atol) if rtol >= _RTOL else strict
    for close in strict, lenient:
        if _agrees(got, expected, close):
            return
        if explained := _explain(got, mistakes or {}, close):
            break
    hint = explained or _about_the_form(got, expected) or hint
    label = f"{what}: " if what else ""
    wanted, found = _told_apart(expected, got, strict)
    raise CheckFailed(hint, label + wanted, label + found)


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


def _agrees(got: Any, expected: Any, close: Comparison) -> bool:
    if (wanted := _as_numbers(expected)) is not None:
        found = _as_numbers(got)
        if found is None or found.squeeze().shape != wanted.squeeze().shape:
            return False
        with np.errstate(all="ignore"):
            return bool(close(found.ravel(), wanted.ravel()).all())
    if isinstance(expected, Mapping | list | tuple | np.ndarray):
        parts = _parts(got, expected)
        return parts is not None and all(_agrees(*p, close) for p in parts.values())
    return isinstance(got, str | None) and bool(got == expected)


def _explain(got: object, mistakes: Mapping[str, object], close: Comparison) -> str:
    return next((h for h, value in mistakes.items() if _agrees(got, value, close)), "")


def _parts(got: Any, expected: Any) -> dict[Any, tuple[Any, Any]] | None:
    """Each key or index with its two values, or None if these do not pair up."""
    if isinstance(expected, Mapping):
        if isinstance(got, Mapping) and expected.keys() <= got.keys():
            return {key: (got[key], value) for key, value in expected.items()}
        return None
    listed = isinstance(expected, list | tuple | np.ndarray)
    if listed and isinstance(got, list | tuple) and len(got) == len(expected):
        return dict(enumerate(zip(got, expected, strict=True)))
    return None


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


def _told_apart(expected: Any, got: Any, close: Comparison) -> tuple[str, str]:
    """Both as text, which goes on to their first difference if that does not show."""
    shown = show(expected), show(got)
    wanted, found = _as_numbers(expected), _as_numbers(got)
    alike = shown[0] == shown[1]
    if wanted is not None and found is not None and wanted.size == found.size:
        # A list has more digits than an array, and 12 reads like 12.0.
        alike |= show(wanted.squeeze()) == show(found.squeeze())
    if not alike:
        return shown
    place, *values = _first_difference(expected, got, close)
    if place:
        values = [
            f"{text}, whose entry {place} is {value}"
            for text, value in zip(shown, values, strict=True)
        ]
    return values[0], values[1]


def _first_difference(
    expected: Any, got: Any, close: Comparison
) -> tuple[list[Any], str, str]:
    """The indices or keys that lead to it, and the two values there in full."""
    wanted, found = _as_numbers(expected), _as_numbers(got)
    if wanted is not None and found is not None:
        if wanted.squeeze().shape != found.squeeze().shape:
            return [], _form(wanted), _form(found)
        found = found.reshape(wanted.shape)
        place = np.argwhere(~close(found, wanted))[0].tolist()
        return place, repr(wanted.item(*place)), repr(found.item(*place))
    for key, (part, right) in (_parts(got, expected) or {}).items():
        if not _agrees(part, right, close):
            place, *values = _first_difference(right, part, close)
            return [key, *place], values[0], values[1]
    texts = repr(expected), repr(got)
    if texts[0] == texts[1]:
        return [], show(expected), f"a {type(got).__name__} that cannot be compared"
    first = next(n for n, (a, b) in enumerate(zip_longest(*texts)) if a != b)
    start = max(first - _LONGEST // 2, 0)
    cut = [("… " if start else "") + text[start : start + _LONGEST] for text in texts]
    return [], cut[0], cut[1]
