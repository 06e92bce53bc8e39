"""Errors of a result against the truth. Each takes whatever `fill` takes, or a `Result`."""

from __future__ import annotations

from typing import Any

from . import _native
from ._calls import call
from ._inputs import Input

__all__ = ["distances", "kg_error", "nmse", "nmsve"]


def kg_error(truth: Any, result: Any) -> float:
    """The root-mean-square error, as a percentage of the cloud's radius. Nothing may be missing."""
    return _figure("kg_error", truth, result)


def nmse(truth: Any, result: Any) -> float:
    """The papers' NMSE: the norm of the error over that of the truth. Nothing may be missing."""
    return _figure("nmse", truth, result)


def nmsve(truth: Any, result: Any, faces: Any) -> float:
    """The papers' visual error, which also counts roughness on the mesh of `faces`."""
    return _figure("nmsve", truth, result, mesh=faces)


def distances(truth: Any, result: Any) -> Any:
    """The `(frames, points)` distances, with NaN where either lacks the point."""
    true = Input(truth, "truth")
    values = _native.compare("distances", true.array, Input(result, "result").array, call({}))
    return true.each(values.reshape(true.shape[0], -1), "distance")


def _figure(metric: str, truth: Any, result: Any, **options: Any) -> float:
    arrays = Input(truth, "truth").array, Input(result, "result").array
    return float(_native.compare(metric, *arrays, call(options))[0])
