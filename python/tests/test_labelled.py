"""xarray, as the movement package uses it, and the manual's own code."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from movement.io import load_poses
from numpy.testing import assert_allclose, assert_array_equal

import pointfill


def poses(xyz, **options):
    """Two individuals of six keypoints each."""
    return load_poses.from_numpy(xyz.reshape(90, 2, 6, 3).transpose(0, 3, 2, 1), fps=30, **options)


def test_a_dataset_comes_back_with_its_coordinates_and_attributes(xyz):
    given = poses(xyz).assign(speed=("time", np.arange(90)))
    given.position.attrs["units"] = "m"
    result, plain = pointfill.fill(given), pointfill.fill(xyz)
    filled = given.position.copy(data=poses(plain.points).position.values)
    xr.testing.assert_identical(result.points, given.assign(position=filled))
    xr.testing.assert_equal(result.filled, given.position.isnull().any("space"))
    assert given.position.isnull().any()
    assert result.report["labels"][7] == "id_1:keypoint_1"


@pytest.mark.parametrize("names", [("keypoints", "individuals"), ("keypoint", "individual")])
def test_dimensions_are_taken_by_name(xyz, names):
    def fill(values):
        return pointfill.fill(values, method="spline").points

    plain = poses(xyz).position
    plain = plain.rename(dict(zip(plain.dims[2:], names, strict=True)))
    turned = plain.transpose(names[1], "space", names[0], "time")
    xr.testing.assert_identical(fill(turned), fill(plain).transpose(*turned.dims))
    one = dict.fromkeys(names, 0)
    with pytest.warns(pointfill.Note, match="nothing was seen"):
        assert_allclose(fill(plain.isel(one)), fill(xyz)[:, 0])
    with pytest.raises(ValueError, match="need a time"):
        fill(plain.rename(time="epoch"))


def test_a_low_likelihood_is_missing_and_a_low_score_is_not(truth):
    confidence = np.full((90, 6, 2), 0.9)
    confidence[50, 4, 1] = 0.2
    for software, filled in ("DeepLabCut", [[50, 4, 1]]), ("SLEAP", []):
        given = poses(truth, confidence_array=confidence, source_software=software)
        assert np.argwhere(pointfill.fill(given).filled.values).tolist() == filled
    result = pointfill.fill(given.position, given.confidence.T, min_confidence=0.5)
    assert np.argwhere(result.filled.values).tolist() == [[50, 4, 1]]


def test_skipped_times_are_missing_frames():
    times = np.r_[0:10, 14:24] / 10
    given = xr.DataArray(np.c_[times, times], {"time": times}, ["time", "space"])
    given[9] = np.nan
    with pytest.warns(pointfill.Note, match="nothing was seen in 5 frames"):
        assert_allclose(pointfill.fill(given, method="linear").points[9], 0.9)


@pytest.mark.filterwarnings("ignore::pointfill.Note")
def test_the_manual_cleans_a_deeplabcut_file(truth, tmp_path, monkeypatch):
    rng, true = np.random.default_rng(6), 100 * truth[..., :2] + 500
    likelihood = np.where(rng.random((90, 12, 1)) < 0.1, 0.05, 0.95)
    seen = true + rng.normal(size=true.shape) * np.where(likelihood < 0.5, 80, 0.5)
    parts = ["snout", *(f"tail{it}" for it in range(11))]
    head = [["scorer", *["net"] * 36], ["bodyparts", *np.repeat(parts, 3)]]
    head.append(["coords", *["x", "y", "likelihood"] * 12])
    rows = [[i, *row] for i, row in enumerate(np.dstack([seen, likelihood]).reshape(90, -1))]
    (tmp_path / "mouse.csv").write_text(
        "".join(",".join(map(str, it)) + "\n" for it in head + rows)
    )

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    Path("manual.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)))
    names = runpy.run_path("manual.py")
    assert np.abs(names["clean"] - true).max() < 3
    assert_array_equal(names["result"].filled, likelihood[..., 0] < 0.5)
    assert_allclose(pointfill.read("clean.csv").points, names["clean"], atol=1e-3)
    assert_allclose(names["poses"].position.values[..., 0].swapaxes(1, 2), true, atol=3)
    assert (tmp_path / "snout.png").stat().st_size > 0
