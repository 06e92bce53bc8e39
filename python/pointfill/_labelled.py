"""xarray's objects, taken by the names of their dimensions. xarray itself is never imported."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._calls import Floats, floats, numbers

_TIME = ("time", "frame", "frames")
_SPACE = ("space", "axis", "coords", "xyz")
_INDIVIDUALS = ("individuals", "individual")
# Their confidence is the `likelihood` of their own tables.
_LIKELIHOODS = ("DeepLabCut", "LightningPose")


def is_labelled(data: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(data, xarray.DataArray | xarray.Dataset)


class Labelled:
    """Every dimension but time and space counts points. Times that are skipped are missing frames."""

    def __init__(self, data: Any) -> None:
        self._data, self._is_dataset = data, hasattr(data, "data_vars")
        if self._is_dataset and "position" not in data.data_vars:
            raise ValueError(f"the Dataset needs a position, and has {list(data.data_vars)}")
        position = self._position = data["position"] if self._is_dataset else data
        time, space = ([it for it in position.dims if it in names] for names in (_TIME, _SPACE))
        if len(time) != 1 or len(space) > 1 or (not space and position.ndim > 2):
            raise ValueError(f"the dimensions need a time and a space, and are {position.dims}")
        others = [it for it in position.dims if it not in time + space]
        others.sort(key=lambda it: it not in _INDIVIDUALS)
        self._time, self._space, self._others = time[0], space, others
        self._rows, self.cuts = _native.timeline(_stamps(position[self._time].values))

    @property
    def labels(self) -> list[str]:
        """As in `mouse:snout`."""
        names = (map(str, self._position[it].values) for it in self._others)
        return [":".join(it) for it in product(*names)]

    def points(self, name: str) -> Floats:
        dims = self._position.sizes[self._space[0]] if self._space else 1
        values = floats(self._position.transpose(*self._order(), *self._space).values, name)
        return self._spread(values.reshape(len(values), len(self.labels), dims), np.nan)

    def each(self, values: Any, name: str) -> Any:
        """A labelled value for each time and point, as `(frames, points)`."""
        like = self._like_each()
        if not is_labelled(values):
            values = like.copy(data=numbers(values, name, blank=0))
        if not set(values.dims) <= set(like.dims):
            raise ValueError(f"{name} has the dimensions {values.dims}, and needs {like.dims}")
        values = values.reindex_like(like).broadcast_like(like).transpose(*self._order())
        return self._spread(numbers(values.values, name).reshape(len(values), -1), 0)

    def defaults(self) -> dict[str, Any]:
        """The options that the data itself gives."""
        confidence = self._data.get("confidence") if self._is_dataset else None
        if confidence is None or confidence.isnull().all():
            return {}
        is_likelihood = self._data.attrs.get("source_software") in _LIKELIHOODS
        least = _native.LEAST_LIKELIHOOD if is_likelihood else None
        return {"confidence": confidence, "min_confidence": least}

    def restore(self, points: Floats) -> Any:
        position = self._shaped(points, self._position)
        return self._data.assign(position=position) if self._is_dataset else position

    def restore_each(self, values: NDArray[Any], name: str) -> Any:
        return self._shaped(values, self._like_each()).drop_attrs(deep=False).rename(name)

    def _order(self) -> list[Hashable]:
        return [self._time, *self._others]

    def _like_each(self) -> Any:
        return self._position.isel(dict.fromkeys(self._space, 0), drop=True)

    def _spread(self, rows: NDArray[Any], blank: float) -> NDArray[Any]:
        if not self._rows or self._rows[-1] + 1 == len(rows):
            return rows
        frames = np.full((self._rows[-1] + 1, *rows.shape[1:]), blank, rows.dtype)
        frames[self._rows] = rows
        return frames

    def _shaped(self, frames: NDArray[Any], like: Any) -> Any:
        ours = like.transpose(*self._order(), ...)
        rows = frames if len(frames) == len(self._rows) else frames[self._rows]
        return ours.copy(data=rows.reshape(ours.shape)).transpose(*like.dims)


def _stamps(times: NDArray[Any]) -> list[float]:
    if times.dtype.kind in "mM":
        times = (times - times[:1]) / np.timedelta64(1, "s")
    return [float(it) for it in (times if times.dtype.kind in "iuf" else range(len(times)))]
