"""Following one set of points through raw scans."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from ._calls import Callback, Path, call, floats, held, warn, with_faces
from ._inputs import with_sequences
from ._results import Tracks


def track(
    scans: Iterable[ArrayLike] | Path,
    template: Any = None,
    faces: Any = None,
    *,
    progress: Callback | None = None,
    **options: Any,
) -> Tracks:
    """Follows a template through scans whose points have any number and any order.

    Args:
        scans: A `(points, 3)` array for each frame, or a folder of PLY or OBJ files.
        template: `(points, 3)` positions that are posed about like the first scan, or a file. By
            default, the first scan's own points are tracked.
        faces: The template's polygons, which make tracking more accurate.
        progress: Called in this thread after each frame. If it raises, tracking ends.
        **options: Any other flag of `pointfill track --help`, as in `picture="worst.png"`.
    """
    flags = call(
        with_sequences(with_faces(options | {"template": template}, faces), True), progress
    )
    if isinstance(scans, str | os.PathLike):
        output = _native.track(os.fsdecode(scans), flags)
    else:
        output = _native.track([_scan(it, f"scans[{i}]") for i, it in enumerate(scans)], flags)
    warn(output["notes"])
    shape = output["shape"]
    return Tracks(
        output["points"].reshape(shape),
        output["uncertainty"].reshape(shape[:2]),
        ~output["filled"].reshape(shape[:2]),
        _summary=output["summary"],
        _json=output["report"],
    )


def _scan(cloud: ArrayLike, name: str) -> _native.Array:
    points = floats(cloud, name)
    if points.size and points.shape[1:] != (3,):
        raise ValueError(f"{name} has the shape {points.shape}, and needs (points, 3)")
    return held(points, name)
