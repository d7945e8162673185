"""The only link between a scorer and a worker: JSON messages of a limited size.

Numbers, text, arrays and containers travel by value. Anything else stays where it is,
and the other side gets a number that stands for it.
"""

import json
import sys
from base64 import b64decode, b64encode
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from functools import lru_cache
from itertools import islice
from numbers import Integral
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

LARGEST_MESSAGE = 8 * 2**20
_MOST_ITEMS = LARGEST_MESSAGE // 8

Message = dict[str, Any]


class TooLarge(ValueError):
    """A value does not fit into a message."""

    def __init__(self) -> None:
        super().__init__(f"the value takes more than {LARGEST_MESSAGE >> 20} MB")


class Pipe(Protocol):
    """The part of a binary file that a channel uses."""

    def readline(self, limit: int, /) -> bytes: ...
    def write(self, line: bytes, /) -> object: ...
    def flush(self) -> None: ...
    def close(self) -> None: ...


class Channel:
    """Messages over a pair of pipes."""

    def __init__(self, incoming: Pipe, outgoing: Pipe) -> None:
        self.incoming, self.outgoing = incoming, outgoing

    def send(self, **message: Any) -> None:
        line = json.dumps(message).encode() + b"\n"
        if len(line) > LARGEST_MESSAGE:
            raise TooLarge
        self.outgoing.write(line)
        self.outgoing.flush()

    def receive(self) -> Message:
        """The next message. EOFError if it is malformed, or the other side is gone."""
        try:
            message = json.loads(self.incoming.readline(LARGEST_MESSAGE))
        except (ValueError, RecursionError):
            raise EOFError from None
        if not isinstance(message, dict):
            raise EOFError
        return message


def pack(value: Any, keep: Callable[[Any], object]) -> Any:
    """`value` as JSON data. `keep` is given what cannot travel, and returns its tag."""

    def each(items: Any) -> list[Any]:
        listed = list(islice(items, _MOST_ITEMS + 1))
        if len(listed) > _MOST_ITEMS:
            raise TooLarge
        return [pack(item, keep) for item in listed]

    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return float(value) if value.dtype.kind == "f" else value.item()
    if pandas := sys.modules.get("pandas"):
        if isinstance(value, pandas.DataFrame):
            columns = (column.to_numpy() for _, column in value.items())
            return {"table": [each(value.columns), each(columns)]}
        if isinstance(value, pandas.Series) and value.index.inferred_type == "string":
            return pack(value.to_dict(), keep)
    if isinstance(value, np.poly1d):  # Both a function and its coefficients.
        return {"polynomial": pack(value.coefficients, keep)}
    if hasattr(kind, "__array__") or hasattr(kind, "toarray"):
        array = np.asarray(value.toarray() if hasattr(kind, "toarray") else value)
        if array.nbytes > LARGEST_MESSAGE:
            raise TooLarge
        if array.dtype.kind not in "biufc":
            return pack(array.tolist(), keep)
        data = b64encode(array.tobytes()).decode()
        return {"array": [array.dtype.str, list(array.shape), data]}
    if isinstance(value, Mapping):
        return {"dict": [each(value), each(value.values())]}
    if isinstance(value, SimpleNamespace):
        return {"namespace": pack(vars(value), keep)}
    if isinstance(value, tuple):
        return {"tuple": [list(getattr(value, "_fields", ())), each(value)]}
    if isinstance(value, Sequence | Set | ValuesView | Iterator):
        return each(value)
    if isinstance(value, complex):
        return pack(np.asarray(value), keep)
    if hasattr(kind, "__float__"):  # Fractions, decimals and the like.
        try:
            return int(value) if isinstance(value, Integral) else float(value)
        except TypeError:
            pass
    return {"object": keep(value)}


def unpack(data: Any, fetch: Callable[[Any], object]) -> Any:
    """The reverse of `pack`. `fetch` turns a tag into what stands for its object."""

    def each(items: Any) -> list[Any]:
        return [unpack(item, fetch) for item in items]

    match data:
        case list():
            return each(data)
        case {"array": [str(code), list(shape), str(text)]}:
            if (
                np.dtype(code).kind not in "biufc"
                or max(shape, default=0) > _MOST_ITEMS
            ):
                raise ValueError("not an array of numbers")
            return np.frombuffer(b64decode(text), code).reshape(shape).copy()
        case {"tuple": [[], list(items)]}:
            return tuple(each(items))
        case {"tuple": [list(fields), list(items)]} if len(fields) < 256:
            return _named_tuple(*fields)(*each(items))
        case {"dict": [list(keys), list(values)]}:
            return dict(zip(each(keys), each(values), strict=True))
        case {"polynomial": {"array": _} as coefficients}:
            return np.poly1d(unpack(coefficients, fetch))
        case {"namespace": fields}:
            return SimpleNamespace(**unpack(fields, fetch))
        case {"table": [list(names), list(columns)]}:
            import pandas as pd

            return pd.DataFrame(dict(zip(each(names), each(columns), strict=True)))
        case {"object": tag}:
            return fetch(tag)
        case dict():
            raise ValueError("not a value")
    return data


@lru_cache(maxsize=64)
def _named_tuple(*fields: str) -> Any:
    return namedtuple("Values", fields, rename=True)
