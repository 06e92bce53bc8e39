"""Repairs motion capture, keypoints, point tracks and dynamic 3D point clouds.

>>> import numpy as np, pointfill
>>> pointfill.fill(np.array([[[0.0, 0.0]], [[np.nan, np.nan]], [[2.0, 4.0]]])).points[1]
array([[1., 2.]])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import __version__

if TYPE_CHECKING:
    from . import metrics
    from ._calls import Note, Progress
    from ._fill import evaluate, fill
    from ._recording import Recording, read
    from ._results import Evaluation, Result, Tracks
    from ._stream import Stream
    from ._track import track
else:
    # Names are imported on first use, so that the `pointfill` command starts without NumPy.
    _MODULES = {
        "Evaluation": "_results",
        "Note": "_calls",
        "Progress": "_calls",
        "Recording": "_recording",
        "Result": "_results",
        "Stream": "_stream",
        "Tracks": "_results",
        "evaluate": "_fill",
        "fill": "_fill",
        "read": "_recording",
        "track": "_track",
    }

    def __getattr__(name):
        if name == "metrics":
            return import_module(".metrics", __name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "Evaluation",
    "Note",
    "Progress",
    "Recording",
    "Result",
    "Stream",
    "Tracks",
    "__version__",
    "evaluate",
    "fill",
    "metrics",
    "read",
    "track",
]
