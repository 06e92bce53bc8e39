"""Arrays, options and messages on their way to and from the crate."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Floats = NDArray[np.floating[Any]]
Path = str | os.PathLike[str]


class Note(UserWarning):
    """What the command line would print as a note or a warning."""


class Progress(int):
    """One more iteration. It is the number 1, so that a tqdm bar's `update` can take it."""

    stage: str
    iteration: int
    residual: float
    seconds: float


Callback = Callable[[Progress], object]


def numbers(values: Any, name: str, blank: float = np.nan) -> NDArray[Any]:
    """A plain array in which masked entries are `blank`."""
    array = np.ma.asanyarray(values) if isinstance(values, list | tuple) else np.asanyarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be an array of real numbers, not of {array.dtype}")
    if array.dtype.kind == "f" or np.ma.is_masked(array):
        array = array.astype(precision(array), copy=False)
    return np.asarray(np.ma.filled(array, blank) if np.ma.is_masked(array) else array)


def precision(array: NDArray[Any]) -> type[np.floating[Any]]:
    return np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64


def floats(values: Any, name: str) -> Floats:
    array = numbers(values, name)
    return array.astype(precision(array), copy=False)


def held(
    array: NDArray[Any],
    name: str,
    like: _native.Recording | None = None,
    labels: Sequence[str] = (),
    cuts: Sequence[int] = (),
) -> _native.Array:
    """A copy for the crate, whose messages call it `name`."""
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return _native.Array(name, data, array.dtype.str, array.shape, like, labels, cuts)


def call(options: Mapping[str, Any], progress: Callback | None = None) -> _native.Call:
    """`options` as the flags of the command line, which checks their names and their values."""
    flags = [(name, _setting(name, it)) for name, it in options.items()]
    if progress is None:
        return _native.Call(flags, None)
    if not callable(progress):
        raise TypeError(f"progress must be callable, as a tqdm bar's update is, not {progress!r}")

    def report(stage: str, iteration: int, residual: float, seconds: float) -> None:
        step = Progress(1)
        vars(step).update(stage=stage, iteration=iteration, residual=residual, seconds=seconds)
        progress(step)

    return _native.Call(flags, report)


def _setting(name: str, value: Any) -> bool | str | _native.Array:
    if value is None or isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, _native.Array):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str) or not np.iterable(value):
        return str(value)
    if name in ("mask", "confidence"):
        return held(numbers(value, name, blank=0), name)
    if name == "mesh":
        return held(_polygons(value), "faces")
    return ",".join(map(str, value)) or False


def _polygons(faces: Any) -> NDArray[Any]:
    """Polygons of several sizes repeat their last corners."""
    if isinstance(faces, list | tuple) and all(isinstance(it, list | tuple) for it in faces):
        most = max(map(len, faces), default=0)
        faces = [[*face, *face[-1:] * (most - len(face))] for face in faces]
    return numbers(faces, "faces")


def with_faces(options: dict[str, Any], faces: Any) -> dict[str, Any]:
    """`faces` is what the command line calls `mesh`."""
    if faces is not None and options.get("mesh") is not None:
        raise TypeError("give faces or mesh, not both")
    return options if faces is None else {**options, "mesh": faces}


def warn(notes: Iterable[str]) -> None:
    """Blames the caller of the public function that calls this."""
    for note in notes:
        warnings.warn(note, Note, stacklevel=3)
