"""The model file: arrays in the safetensors format, described by JSON. No pickle."""

import json
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nnmech import nn
from nnmech.files import write_atomically
from nnmech.surrogate.columns import Column
from nnmech.surrogate.domain.baselines import Baseline
from nnmech.surrogate.domain.combinations import (
    Collinearity,
    Gap,
    Neighbourhood,
    RareCategory,
)
from nnmech.surrogate.domain.crossing import Crossing
from nnmech.surrogate.domain.edges import Edge
from nnmech.surrogate.domain.failures import Failures
from nnmech.surrogate.domain.holes import Hole
from nnmech.surrogate.domain.ranges import Domain
from nnmech.surrogate.domain.voids import Void
from nnmech.surrogate.fitted import Fitted
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features, Logarithms
from nnmech.surrogate.models.intervals import BetweenLevels, PredictionBand
from nnmech.surrogate.models.member import Member
from nnmech.surrogate.models.memory import KnownDesigns
from nnmech.surrogate.models.process import Kernel, Process
from nnmech.surrogate.models.scale import Scale
from nnmech.surrogate.models.trees import BoostedTrees

VERSION = 3
KEY = "nnmech-surrogate"


#: All that a file can ask to have built, each under its name in the file. These names
#: and the classes' fields are the format.
_PARTS: dict[str, Any] = {
    "Fitted": Fitted,
    "Column": Column,
    "Band": PredictionBand,
    "Committee": Committee,
    "Member": Member,
    "Steps": BoostedTrees,
    "Features": Features,
    "Logarithms": Logarithms,
    "Domain": Domain,
    "Gap": Gap,
    "Neighbourhood": Neighbourhood,
    "Tie": Collinearity,
    "Scaler": nn.Scaler,
    # Since version 2. The fields that it added have defaults that do nothing.
    "Process": Process,
    "Kernel": Kernel,
    "Scale": Scale,
    "KnownDesigns": KnownDesigns,
    "BetweenLevels": BetweenLevels,
    "Hole": Hole,
    "RareCategory": RareCategory,
    "Crossing": Crossing,
    "Failures": Failures,
    # Since version 3.
    "Void": Void,
    "Edge": Edge,
    "Baseline": Baseline,
}
_KINDS = {part: kind for kind, part in _PARTS.items()}
#: The fields that have another name in the file.
_KEYS = {"trees": "steps", "collinearities": "ties"}
_FIELDS = {key: field for field, key in _KEYS.items()}


def write_model(model: Fitted, path: Path) -> None:
    arrays: dict[str, Any] = {}
    description = _flatten(model, arrays)
    checksum = _checksum(description, arrays)
    header = {"version": VERSION, "sha256": checksum, "model": description}
    write_atomically(path, save(arrays, {KEY: json.dumps(header)}))


def read_model(path: Path) -> Fitted:
    path.open("rb").close()  # For the usual message if it is missing or a folder.
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()[KEY])
            if (version := header["version"]) <= VERSION:
                names = file.keys()
                arrays = {name: file.get_tensor(name) for name in names}
                if _checksum(header["model"], arrays) == header["sha256"]:
                    return Fitted(**vars(_build(header["model"], arrays)))
                raise ValueError("its checksum does not match")
    except (SafetensorError, ValueError, LookupError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a model from nnmech fit; "
            "restore it from a copy or fit it again"
        ) from error
    raise ValueError(
        f"{path} has format version {version}, which is newer than the version "
        f"{VERSION} that this nnmech reads; upgrade nnmech"
    )


def _checksum(description: Any, arrays: dict[str, Any]) -> str:
    digest = sha256(json.dumps(description).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _flatten(value: Any, arrays: dict[str, Any]) -> Any:
    """`value` as JSON, with its arrays moved into `arrays`."""
    if isinstance(value, np.ndarray):
        # Equal parts get equal descriptions, and so are one part when they are read.
        name = _checksum(None, {"": value})[:24]
        arrays[name] = np.ascontiguousarray(value)
        return {"type": "array", "name": name}
    if isinstance(value, tuple):
        return [_flatten(item, arrays) for item in value]
    if isinstance(value, nn.Network):
        ends = value.layers[0], value.layers[-1]
        return {
            "type": "Network",
            "sizes": list(value.layer_sizes),
            "activations": [_name(layer.activation) for layer in ends],
            "parameters": _flatten(value.parameters, arrays),
        }
    if type(value) in _KINDS:
        parts = {
            _KEYS.get(f.name, f.name): _flatten(getattr(value, f.name), arrays)
            for f in fields(value)
        }
        return {"type": _KINDS[type(value)], **parts}
    return value


def _build(value: Any, built: dict[str, Any]) -> Any:
    """`built` has the arrays by name, and gains each part under its description."""
    if isinstance(value, list):
        return tuple(_build(item, built) for item in value)
    if not isinstance(value, dict):
        return value
    if (description := repr(value)) not in built:
        parts = {key: _build(item, built) for key, item in value.items()}
        built[description] = _part(parts, built)
    return built[description]


def _part(parts: dict[str, Any], arrays: dict[str, Any]) -> Any:
    kind = parts.pop("type")
    if kind == "array":
        return arrays[parts["name"]]
    if kind == "Network":
        hidden, output = (nn.ACTIVATIONS[n](*rest) for n, *rest in parts["activations"])
        if nn.count_parameters(parts["sizes"], hidden, output) != len(
            parts["parameters"]
        ):
            raise ValueError("a network's sizes and parameters disagree")
        network = nn.Network(parts["sizes"], hidden, output)
        network.parameters = parts["parameters"]
        return network
    return _PARTS[kind](**{_FIELDS.get(key, key): part for key, part in parts.items()})


def _name(activation: nn.Activation) -> list[Any]:
    """An activation's name, and then its setting if it has one."""
    names = {kind: name for name, kind in nn.ACTIVATIONS.items()}
    if type(activation) not in names:
        raise ValueError(f"a model file cannot hold the activation {activation!r}")
    name = names[type(activation)]
    if isinstance(activation, nn.LeakyReLU):
        return [name, activation.leak]
    return [name, activation.pieces] if activation.pieces > 1 else [name]
