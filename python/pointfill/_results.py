"""What the calls return."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Points_co = TypeVar("Points_co", covariant=True)
Each_co = TypeVar("Each_co", covariant=True)


@dataclass(frozen=True, eq=False, repr=False)
class _Reported:
    _summary: str = field(kw_only=True)
    _json: str = field(kw_only=True)

    @cached_property
    def report(self) -> dict[str, Any]:
        """What the command line's `--report` writes."""
        report: dict[str, Any] = json.loads(self._json)
        return report

    def __repr__(self) -> str:
        return f"<pointfill.{type(self).__name__}: {self._summary}>"


@dataclass(frozen=True, eq=False, repr=False)
class Result(_Reported, Generic[Points_co, Each_co]):
    """A filled sequence. All but `points` and `report` have a value for each frame and point."""

    points: Points_co
    """The input's shape and type, with NaN only where nothing was filled."""
    uncertainty: Each_co
    """Radii that hold the truth nine times in ten. They are NaN where none was measured."""
    filled: Each_co
    """True where a position comes from the solver alone."""
    suspect: Each_co
    """True where an observation was judged wrong."""


@dataclass(frozen=True, eq=False, repr=False)
class Tracks(_Reported):
    """The template's points in every scan."""

    points: NDArray[np.floating[Any]]
    """`(frames, points, 3)`, in the template's order."""
    uncertainty: NDArray[np.floating[Any]]
    """`(frames, points)` radii that should hold the truth nine times in ten."""
    seen: NDArray[np.bool_]
    """True where the scan shows the surface around a point."""

    @property
    def lost_frames(self) -> list[int]:
        """The frames in which tracking was probably lost."""
        return list(self.report["lost_frames"])


@dataclass(frozen=True)
class Evaluation:
    """One solver's errors on the observations that were hidden from it, in the input's units."""

    method: str
    rms: float
    mean: float
    percentile_90: float
    hidden: int
    unfilled: int
    status: str
    seconds: float
