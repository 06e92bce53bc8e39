"""A sequence in any of its forms, and the way back to that form."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._calls import Floats, floats, held
from ._labelled import Labelled, is_labelled
from ._recording import Recording
from ._results import Result


class Input:
    def __init__(self, data: Any, name: str) -> None:
        if isinstance(data, str | os.PathLike):
            raise TypeError(f"{name} is a path; open it with pointfill.read")
        self._data, self._labelled = data, Labelled(data) if is_labelled(data) else None
        if self._labelled:
            values = self._labelled.points(name)
            self.array = held(values, name, None, self._labelled.labels, self._labelled.cuts)
        elif isinstance(data, Recording):
            values = floats(data.points, name)
            self.array = held(values, name, data._native)
        else:
            values = floats(data.points if isinstance(data, Result) else data, name)
            self.array = held(values, name)
        self.shape = values.shape

    def options(self, given: dict[str, Any]) -> dict[str, Any]:
        """`given` over those that the input itself has."""
        # In memory, only NaN is missing.
        own: dict[str, Any] = {"zeros": "real"}
        if given.get("confidence") is None and self._labelled:
            own |= self._labelled.defaults()
        elif isinstance(self._data, Recording):
            own["confidence"] = self._data.confidence
        options = own | {
            name: it for name, it in given.items() if it is not None or name not in own
        }
        for name in ("confidence", "mask"):
            if self._labelled and options.get(name) is not None:
                options[name] = self._labelled.each(options[name], name)
        return with_sequences(options, len(self.shape) > 2)

    def each(self, values: NDArray[Any], name: str) -> Any:
        """`(frames, points)` values, labelled as the input is."""
        return self._labelled.restore_each(values, name) if self._labelled else values

    def result(self, output: _native.Output, has_axes: bool) -> Result[Any, Any]:
        points: Any = output["points"].reshape(self.shape)
        shape = self.shape[:-1] if len(self.shape) > 3 and not has_axes else output["shape"][:2]
        if self._labelled:
            points = self._labelled.restore(points)
        elif isinstance(self._data, np.ma.MaskedArray):
            points = np.ma.masked_invalid(points, copy=False)
        return result(output, points, lambda it, name: self.each(it.reshape(shape), name))


def result(output: _native.Output, points: Floats, each: Any) -> Result[Any, Any]:
    return Result(
        points,
        each(output["uncertainty"], "uncertainty"),
        each(output["filled"], "filled"),
        each(output["suspect"], "suspect"),
        _summary=output["summary"],
        _json=output["report"],
    )


def with_sequences(options: dict[str, Any], has_coordinates: bool) -> dict[str, Any]:
    """The options that are sequences become arrays for the crate. One frame needs no axis of time."""

    def sequence(name: str, data: Any) -> Any:
        if data is None or isinstance(data, str | os.PathLike):
            return data
        is_plain = not (is_labelled(data) or isinstance(data, Recording | Result))
        if is_plain and np.ndim(data) == 1 + has_coordinates:
            data = floats(data, name)[None]
        return Input(data, name).array

    names = {"reference", "graph_from", "template"} & options.keys()
    return options | {name: sequence(name, options[name]) for name in names}
