"""Filling a whole sequence, and comparing solvers on it."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from . import _native
from ._calls import Callback, call, warn, with_faces
from ._inputs import Input
from ._results import Evaluation, Result


def fill(
    xyz: Any,
    confidence: Any = None,
    denoise: bool = False,
    method: str = "auto",
    faces: Any = None,
    reference: Any = None,
    max_gap: int | None = None,
    *,
    uncertainty: bool = False,
    progress: Callback | None = None,
    **options: Any,
) -> Result[Any, Any]:
    """Fills the missing points of a sequence. Unless `denoise` is set, the rest come back bit for bit.

    Args:
        xyz: `(frames, points, 2 or 3)` or a plain matrix, in which NaN or a mask marks what is
            missing. Or a `Recording`, or an xarray DataArray or Dataset.
        confidence: A tracker's `(frames, points)` confidences, on any scale. 0 is missing.
        denoise: Also replace wrong samples, undo exchanged labels and smooth jitter.
        method: The solver. The default blends those that do best on hidden points.
        faces: The polygons of a mesh, each as the indices of its points.
        reference: A static trial, another take or one frame of the same subject.
        max_gap: Leave gaps of more frames than this missing.
        uncertainty: Measure radii even for a method that needs a second solve for them.
        progress: Called in this thread after each iteration. If it raises, the solve ends.
        **options: Any other flag of `pointfill fill --help`, as in `effort="quick"`,
            `no_extrapolate=True`, `skip=["wand"]` or `threads=4`.

    Raises:
        ValueError: If the input or a setting is bad.
        TypeError: If the input is not numbers, or an option is unknown.
        OSError: If a file that an option names cannot be read or written.
    """
    source = Input(xyz, "xyz")
    options |= {"confidence": confidence, "reference": reference, "max_gap": max_gap}
    options |= {"denoise": denoise, "method": method, "uncertainty": uncertainty}
    options = source.options(with_faces(options, faces))
    output = _native.fill(source.array, call(options, progress))
    warn(output["notes"])
    return source.result(output, options.get("axes") is not None)


def evaluate(
    xyz: Any,
    methods: str | Sequence[str] | None = None,
    *,
    confidence: Any = None,
    faces: Any = None,
    progress: Callback | None = None,
    **options: Any,
) -> list[Evaluation]:
    """Hides some observations in the shape of the real gaps, and ranks solvers on them, best first.

    The arguments are those of `fill`, and `options` those of `pointfill evaluate --help`.
    """
    source = Input(xyz, "xyz")
    options |= {"confidence": confidence, "methods": methods}
    flags = call(source.options(with_faces(options, faces)), progress)
    table, notes = _native.evaluate(source.array, flags)
    warn(notes)
    rows = json.loads(table, object_hook=_without_nulls)
    return [Evaluation(**row) for row in rows]


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {name: math.nan if value is None else value for name, value in row.items()}
