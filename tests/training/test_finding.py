import numpy as np
import pytest
from skimage import data

from doorward.errors import InputError
from doorward.vision import detect
from doorward_training import checkpoint, detector, landmarks, loop, photos, scenes


@pytest.fixture(scope="module")
def labelled():
    """Three bright spots stand for a face."""
    points = photos.VIEW.template
    y, x = np.mgrid[:128, :128]
    spots = sum(np.exp(-((x - px) ** 2 + (y - py) ** 2) / 30) for px, py in points[:3])
    return {
        "portraits": np.stack([np.uint8(250 * spots.clip(0, 1))] * 40),
        "landmarks": np.stack([points] * 40),
        "people": np.array([f"p{n}" for n in range(40)]),
        "scenery": np.stack([data.gravel()[n : n + 128, :128] // 4 for n in range(20)]),
    }


def test_the_targets_decode_to_the_faces_that_were_drawn(labelled):
    training, _ = photos.split(labelled)
    drawn = 0
    for seed in range(40):
        grey, poses = scenes.scene(training, np.random.default_rng(seed))
        cells = scenes.scene_targets(poses)
        cells[..., 0] = np.where(cells[..., 0] == 1, 5, -9)
        found = detect.propose(lambda _, cells=cells: cells, grey)
        assert len(found) == len(poses)
        for pose in poses:
            assert any(other == pytest.approx(pose, abs=0.01) for other in found)
            x, y = pose.landmarks[2].round().astype(int)
            assert not (0 <= x < 160 and 0 <= y < 160) or grey[y, x] > 100
            drawn += 1
    assert drawn > 20


@pytest.mark.parametrize("module", [detector, landmarks])
def test_a_short_run_writes_a_checkpoint(labelled, tmp_path, module):
    figures = module.STAGE.fit(labelled, tmp_path, loop.Budget(steps=2), None, ["spots"])
    saved = checkpoint.load(tmp_path)
    assert saved.recipe["validation"] == figures
    assert saved.recipe["training"]["steps"] == 2
    assert np.isfinite(checkpoint.as_run(saved.model)(np.ones(saved.model.input_shape[1:]))).all()


def test_labelling_without_the_teacher_says_where_to_get_it(tmp_path):
    (tmp_path / "face.jpg").write_bytes(b"x")
    with pytest.raises(InputError, match="pip download"):
        photos.prepare([tmp_path], [tmp_path], None)
