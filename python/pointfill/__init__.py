"""Repairs motion capture, keypoints, point tracks and dynamic 3D point clouds.

>>> import numpy as np, pointfill
>>> pointfill.fill(np.array([[[0.0, 0.0]], [[np.nan, np.nan]], [[2.0, 4.0]]])).points[1]
array([[1., 2.]])
"""

from . import metrics
from ._calls import Note, Progress
from ._fill import evaluate, fill
from ._native import __version__
from ._recording import Recording, read
from ._results import Evaluation, Result, Tracks
from ._stream import Stream
from ._track import track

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
