"""Filling frames as they arrive."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._calls import Callback, Floats, call, floats, held, numbers, warn, with_faces
from ._inputs import result, with_sequences
from ._results import Result


class Stream:
    """Takes frames one at a time, and returns them filled, in batches, after at most `delay` more.

    Each batch is solved with `context` frames before it, so memory does not grow. `options` are
    those of `fill` that choose and limit a solver. The first frame sets the precision.
    """

    def __init__(
        self,
        points: int,
        dims: int = 3,
        *,
        delay: int = 30,
        context: int = 40,
        faces: Any = None,
        progress: Callback | None = None,
        **options: Any,
    ) -> None:
        counts = {"points": points, "dims": dims, "delay": delay, "context": context}
        for name, count in counts.items():
            if not 0 <= operator.index(count) < 2**32:
                raise ValueError(f"{name} must be from 0 to 2**32 - 1, not {count}")
        flags = call(with_sequences(with_faces(options, faces), dims > 1), progress)
        self._start = partial(
            _native.Stream, points, dims, delay=delay, context=context, call=flags
        )
        self._native, self._is_new = self._start(is_single=False), True
        self._shape = (points, dims) if dims > 1 else (points,)

    def push(
        self, frame: ArrayLike, confidence: ArrayLike | None = None
    ) -> Result[Floats, NDArray[Any]] | None:
        """Takes `(points, dims)` positions with NaN for missing, and returns a batch if one is due.

        After an error in the frame, the stream is as it was. After an interruption, it has ended.
        """
        points = floats(frame, "frame")
        if points.shape != self._shape:
            raise ValueError(f"the frame has the shape {points.shape}, and needs {self._shape}")
        if self._is_new:
            self._native = self._start(is_single=points.dtype == np.float32)
        rating = None if confidence is None else numbers(confidence, "confidence", blank=0)
        output = self._native.push(
            held(points, "frame"),
            None if rating is None else held(rating, "confidence"),
        )
        self._is_new = False
        warn(output["notes"] if output else ())
        return _batch(output) if output else None

    def finish(self) -> Result[Floats, NDArray[Any]] | None:
        """Ends the stream, and returns the frames that still wait."""
        output, self._is_new = self._native.finish(), False
        warn(output["notes"] if output else ())
        return _batch(output) if output else None


def _batch(output: _native.Output) -> Result[Floats, NDArray[Any]]:
    shape = output["shape"]
    points = output["points"].reshape(shape if shape[2] > 1 else shape[:2])
    return result(output, points, lambda values, _: values.reshape(shape[:2]))
