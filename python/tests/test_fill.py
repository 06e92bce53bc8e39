import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pointfill


def command(*arguments):
    line = [sys.executable, "-m", "pointfill", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gaps_are_filled_and_observations_come_back(truth, xyz, dtype):
    given = xyz.astype(dtype)
    result, lost = pointfill.fill(given), np.isnan(xyz[..., 0])
    assert (result.points.dtype, result.uncertainty.dtype) == (dtype, dtype)
    assert_array_equal(given, xyz.astype(dtype))
    assert_array_equal(result.points[~lost], given[~lost])
    assert_allclose(result.points, truth, atol=0.01)
    assert_array_equal(result.filled, lost)
    assert_array_equal(result.uncertainty > 0, lost)
    assert result.report["filled"] == lost.sum()
    assert f"filled {lost.sum()} points" in repr(result)
    assert_array_equal(pickle.loads(pickle.dumps(result)).points, result.points)


def test_straight_lines_agree_with_numpy_on_a_plain_matrix(xyz):
    matrix, frames = xyz[..., 0], np.arange(len(xyz))
    lines = [np.interp(frames, frames[~np.isnan(it)], it[~np.isnan(it)]) for it in matrix.T]
    assert_allclose(pointfill.fill(matrix, method="linear").points, np.transpose(lines))


def test_strides_byte_order_masks_and_axes_change_nothing(xyz):
    def fill(values, **options):
        return pointfill.fill(values, method="spline", **options).points

    plain, lost = fill(xyz), np.isnan(xyz)
    for same in (np.asfortranarray(xyz), xyz.repeat(2, 1)[:, ::2], xyz.astype(">f8"), xyz.tolist()):
        assert_array_equal(fill(same), plain)
    assert_array_equal(fill(xyz[:, ::-1])[:, ::-1], plain)
    assert_array_equal(fill(np.where(lost, 7, xyz), mask=~lost[..., 0]), plain)
    assert_array_equal(fill(xyz.swapaxes(0, 1), axes="points,frames,xyz").swapaxes(0, 1), plain)
    assert_array_equal(fill(xyz.reshape(90, 2, 6, 3)), plain.reshape(90, 2, 6, 3))

    masked = fill(np.ma.array(np.where(lost, 7, xyz), mask=lost), max_gap=1)
    assert 0 < masked.mask.sum() < lost.sum()
    assert_array_equal(masked.compressed(), plain[~masked.mask])


def test_only_nan_is_missing_unless_zeros_are_said_to_be(xyz):
    xyz[40, 3] = 0
    assert not pointfill.fill(xyz, method="linear", no_screen=True).points[40, 3].any()
    with pytest.warns(pointfill.Note, match="taken as missing"):
        assert pointfill.fill(xyz, method="linear", zeros="missing").filled[40, 3]


def test_a_spike_is_named_and_replaced_on_request(truth, xyz):
    xyz[40, 3] = truth[40, 3] + 5
    with pytest.warns(pointfill.Note, match="but kept; denoise replaces them") as notes:
        kept = pointfill.fill(xyz)
    assert notes[0].filename == __file__
    assert np.argwhere(kept.suspect).tolist() == kept.report["suspect_observations"] == [[40, 3]]
    assert_array_equal(kept.points[40, 3], xyz[40, 3])
    with pytest.warns(pointfill.Note, match="replaced"):
        assert_allclose(pointfill.fill(xyz, denoise=True).points, truth, atol=0.01)


def test_confidences_references_and_faces_are_used(truth):
    confidence = np.ones(truth.shape[:2])
    confidence[[10, 20], 0] = 0, 0.3
    filled = pointfill.fill(truth, confidence, min_confidence=0.5).filled
    assert np.argwhere(filled).tolist() == [[10, 0], [20, 0]]

    xyz = truth.copy()
    xyz[:, 5] = np.nan
    with pytest.warns(pointfill.Note, match="nothing locates 1 point"):
        assert np.isnan(pointfill.fill(xyz).points[:, 5]).all()
    assert_allclose(pointfill.fill(xyz, reference=truth[0]).points, truth, atol=0.01)
    faces = [[0, 1, 5], [5, 2, 3, 4], *([it, 0, 1] for it in range(6, 12))]
    assert np.isfinite(pointfill.fill(xyz, method="lsm", faces=faces).points).all()


def test_the_module_and_the_command_agree(xyz, tmp_path):
    np.save(tmp_path / "in.npy", xyz)
    flags = ["--method", "scopc", "--neighbours", 4, "--tau", 0.5, "--max-gap", 2, "--skip", "1,2"]
    assert command("fill", tmp_path / "in.npy", "-o", tmp_path / "out.npy", *flags).returncode == 0
    result = pointfill.fill(xyz, method="scopc", neighbours=4, tau=0.5, max_gap=2, skip=[1, 2])
    assert_array_equal(result.points, np.load(tmp_path / "out.npy"))
    assert command("info", tmp_path / "none.npy").returncode == 1


def test_every_flag_of_the_command_is_an_option(xyz, tmp_path):
    flags = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", command("fill", "-h").stdout, re.MULTILINE))
    assert len(flags) > 40
    names = [it.replace("-", "_") for it in flags - {"help", "output", "mpi", "method"}]
    pointfill.fill(xyz, method="linear", **dict.fromkeys(names))
    pointfill.fill(xyz, save_gaps=tmp_path / "gaps.csv", trajectories=tmp_path / "plot.png")
    assert sorted(it.name for it in tmp_path.iterdir()) == ["gaps.csv", "plot.png"]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"xyz": np.full((5, 2, 3), np.nan)}, ValueError, "nothing is observed"),
        ({"xyz": np.full((5, 2, 3), np.inf)}, ValueError, "point 0 of frame 0 is infinite"),
        ({"xyz": np.ones((0, 2, 3))}, ValueError, "cannot hold"),
        ({"xyz": np.ones((5, 2, 7))}, ValueError, r"shape \(5, 2, 7\)"),
        ({"xyz": 1.0}, ValueError, r"shape \(\)"),
        ({"xyz": np.ones((5, 2, 3), complex)}, TypeError, "real numbers"),
        ({"xyz": None}, TypeError, "real numbers"),
        ({"xyz": "trial.c3d"}, TypeError, "pointfill.read"),
        ({"confidence": np.ones(4)}, ValueError, r"confidence: .* needs \(90, 12\)"),
        ({"faces": [[0, 1, 12]]}, ValueError, "faces: face 0"),
        ({"faces": [[0, 1, -1]]}, ValueError, "negative"),
        ({"reference": np.ones((2, 5, 3))}, ValueError, "the reference has"),
        ({"reference": "none.c3d"}, FileNotFoundError, "none.c3d"),
        ({"method": "magic"}, ValueError, "local-rank"),
        ({"max_gap": -1}, ValueError, "max_gap"),
        ({"tolerance": float("nan")}, ValueError, "tolerance"),
        ({"threads": 0}, ValueError, "threads"),
        ({"tau": 1}, ValueError, "rank_weight needs method copc"),
        ({"extrapolate": False}, TypeError, "there is no_extrapolate"),
        ({"progress": 3}, TypeError, "callable"),
    ],
)
def test_bad_input_names_its_cause(xyz, options, error, cause):
    with pytest.raises(error, match=cause):
        pointfill.fill(**{"xyz": xyz} | options)


def test_evaluation_ranks_splines_above_lines_on_smooth_motion(xyz):
    best, other = pointfill.evaluate(xyz, ["linear", "spline"])
    assert (best.method, other.method) == ("spline", "linear")
    assert best.hidden == other.hidden > 0
    assert best.rms < other.rms / 10


def test_metrics_follow_their_definitions(truth):
    result = truth + np.random.default_rng(3).normal(0, 0.1, truth.shape)
    norm, metrics = np.linalg.norm, pointfill.metrics
    spread = norm(truth - truth.mean(axis=1, keepdims=True))
    assert metrics.kg_error(truth, result) == pytest.approx(100 * norm(result - truth) / spread)
    assert metrics.nmse(truth, result) == pytest.approx(norm(result - truth) / norm(truth))
    assert_allclose(metrics.distances(truth, result), norm(result - truth, axis=2))
    assert metrics.nmsve(truth, result, [[0, 1, 2]]) > metrics.nmsve(truth, truth, [[0, 1, 2]]) == 0


def test_a_stream_returns_every_frame_within_its_delay(truth, xyz):
    stream, batches = pointfill.Stream(12, delay=35, method="spline"), []
    for count, frame in enumerate(xyz.astype(np.float32), 1):
        with pytest.raises(ValueError, match="infinite"):
            stream.push(np.full((12, 3), np.inf))
        batches += filter(None, [stream.push(frame)])
        assert count - sum(len(it.points) for it in batches) <= 35
    points = np.concatenate([it.points for it in [*batches, stream.finish()]])
    assert points.dtype == np.float32
    assert_allclose(points, truth, atol=0.02)
    with pytest.raises(ValueError, match="has ended"):
        stream.push(xyz[0])


def test_a_copy_of_a_recording_keeps_all_else(tmp_path):
    path = tmp_path / "trial.csv"
    path.write_text("toe_x;toe_y;note\n1,0;5;start\n;;hidden\n2,0;7;end\n")
    recording = pickle.loads(pickle.dumps(pointfill.read(path, rate=50)))
    assert (recording.labels, recording.rate, recording.points.shape) == (["toe"], 50, (3, 1, 2))
    with pytest.warns(pointfill.Note, match="nothing was seen in 1 frame"):
        result = pointfill.fill(recording, method="linear")
    assert result.report["labels"] == ["toe"]
    recording.write(tmp_path / "copy.csv", result)
    assert (tmp_path / "copy.csv").read_text() == path.read_text().replace(";;", "1,5;6,0;")
    with pytest.raises(OSError, match="overwrite"):
        recording.write(path, result)
    with pytest.raises(ValueError, match="frames"):
        recording.write(tmp_path / "short.csv", result.points[:2])
    assert sorted(it.name for it in tmp_path.iterdir()) == ["copy.csv", "trial.csv"]


def test_a_template_is_tracked_through_scans():
    rng, shifts = np.random.default_rng(4), 0.03 * np.arange(5)[:, None, None]

    def egg(count):
        directions = rng.normal(size=(count, 3))
        return directions / np.linalg.norm(directions, axis=1, keepdims=True) * [1, 0.6, 0.3]

    template, steps = egg(1500), []
    scans = [egg(2000 + 7 * frame) + shift for frame, shift in enumerate(shifts)]
    tracks = pointfill.track(scans, template, progress=steps.append)
    assert np.linalg.norm(tracks.points - template - shifts, axis=2).mean() < 0.02
    assert tracks.uncertainty.shape == tracks.seen.shape == (5, 1500)
    assert (tracks.lost_frames, [it.iteration for it in steps]) == ([], [1, 2, 3, 4, 5])
    assert_allclose(pointfill.track(iter(scans)).points[0], scans[0], atol=1e-6)
    for bad, cause in ([], "no scans"), ([egg(9)], "100 distinct"), ([np.ones((9, 2))], "shape"):
        with pytest.raises(ValueError, match=cause):
            pointfill.track(bad)
