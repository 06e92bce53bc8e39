"""Threads, signals and other processes."""

import io
import multiprocessing
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tqdm import tqdm

import pointfill

# It cannot converge, so only an interruption ends it.
ENDLESS = {"method": "copc", "tolerance": 1e-300, "max_iterations": 10**9}


def noise():
    rng = np.random.default_rng(5)
    return np.where(rng.random((60, 200, 1)) < 0.5, np.nan, rng.normal(size=(60, 200, 3)))


def test_a_tqdm_bar_counts_the_iterations(xyz):
    with tqdm(file=io.StringIO()) as bar:
        result = pointfill.fill(xyz, method="copc", progress=bar.update)
        assert bar.n == result.report["iterations"] > 1


def test_an_error_in_the_callback_ends_the_solve_and_nothing_is_written(tmp_path):
    def progress(step):
        assert threading.current_thread() is threading.main_thread()
        raise LookupError(step.stage)

    with pytest.raises(LookupError):
        pointfill.fill(noise(), progress=progress, report=tmp_path / "report.json", **ENDLESS)
    assert not (tmp_path / "report.json").exists()


def test_another_thread_runs_during_a_solve_and_ctrl_c_ends_it():
    given, timer = noise(), threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        pointfill.fill(given, **ENDLESS)


@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods())
def test_workers_fill_after_their_parent_has(xyz, start):
    own = pointfill.fill(xyz)
    with multiprocessing.get_context(start).Pool(2) as pool:
        for result in pool.map_async(pointfill.fill, [xyz, xyz]).get(timeout=120):
            assert_array_equal(result.points, own.points)


def test_numpy_is_all_that_is_needed(tmp_path):
    code = "import pointfill, sys; pointfill.fill([[1.0]]); assert 'xarray' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_command_starts_without_numpy_and_every_name_is_there_on_use(tmp_path):
    code = "import pointfill.__main__, sys; assert 'numpy' not in sys.modules\n"
    subprocess.run(
        [sys.executable, "-c", code + "from pointfill import *"], cwd=tmp_path, check=True
    )
