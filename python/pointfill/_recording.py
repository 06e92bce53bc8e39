"""Files, in every format that the command line reads."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._calls import Floats, Path, call, floats, held, warn
from ._results import Result, Tracks


class Recording:
    """A file or a folder of frames, as `read` returns it. `fill` and `evaluate` take it whole."""

    path: str
    points: Floats
    """`(frames, points, coordinates)` or a plain matrix, with NaN for missing points."""
    confidence: NDArray[np.float32] | None
    labels: list[str]
    rate: float | None
    units: str | None
    faces: list[list[int]]

    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        self.path, self._options = os.path.abspath(os.fsdecode(path)), options
        self._native, contents = _native.Recording.open(self.path, call(options))
        frames, points, dims = shape = contents["shape"]
        self.points = contents["points"].reshape(shape if dims > 1 else shape[:2])
        confidence = contents["confidence"]
        self.confidence = None if confidence is None else confidence.reshape(frames, points)
        self.labels, self.faces = contents["labels"], contents["faces"]
        self.rate, self.units, self._notes = contents["rate"], contents["units"], contents["notes"]

    def write(self, path: Path, result: Result[Any, Any] | Tracks | ArrayLike) -> None:
        """Writes a copy with other positions, whole or not at all.

        The extension chooses the format. In the recording's own, all else is kept.
        """
        points = floats(result.points if isinstance(result, Result | Tracks) else result, "result")
        warn(self._native.write(os.fsdecode(path), held(points, "result"), call({})))

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: it for name, it in vars(self).items() if name != "_native"}
        return Recording, (self.path, self._options), state

    def __repr__(self) -> str:
        return f"<pointfill.Recording of shape {self.points.shape} from {self.path}>"


def read(path: Path, **options: Any) -> Recording:
    """Reads NPY, NPZ, PC2, C3D, TRC, a table, or a folder of PLY or OBJ frames.

    `options` are the command line's flags for reading, such as `rate=120` or `axes="points,frames,xy"`.
    """
    recording = Recording(path, options)
    warn(recording._notes)
    return recording
