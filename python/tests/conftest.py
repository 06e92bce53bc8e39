import numpy as np
import pytest


@pytest.fixture
def truth():
    """Twelve points on a body that turns and drifts, in 90 frames."""
    time = np.linspace(0, 3, 90)[:, None]
    x, y, z = np.random.default_rng(1).normal(size=(3, 1, 12))
    cos, sin = np.cos(time), np.sin(time)
    return np.stack([cos * x - sin * y + time, sin * x + cos * y, z + np.sin(2 * time)], axis=2)


@pytest.fixture
def xyz(truth):
    """The same with a fifth of the points missing, none of them at the ends."""
    lost = np.random.default_rng(2).random(truth.shape[:2]) < 0.2
    lost[[0, -1]] = False
    return np.where(lost[..., None], np.nan, truth)
