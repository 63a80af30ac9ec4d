import keras
import numpy as np
import pytest

from doorward.errors import InputError
from doorward.vision.inputs import KINDS
from doorward_training import cache, checkpoint, layers, loop, losses, manifest
from doorward_training.face import crops, graph_inputs
from doorward_training.face.batches import Pairs


class Toy(keras.Model):
    def __init__(self, people=4):
        super().__init__()
        picture = keras.Input((4, 4, 2))
        self.network = keras.Model(picture, keras.layers.Flatten()(layers.conv(picture, 16, 4, 4)))
        self.head = losses.MarginSoftmax(people, 16)

    def call(self, batch, training=False):
        return self.head(self.network(batch[0], training=training), batch[1])


def toy_batch(rng):
    labels = rng.integers(4, size=16)
    return np.float32(np.eye(4)[labels, :, None, None] + rng.normal(0, 0.1, (16, 4, 4, 2))), np.int32(labels)


def run(out, steps, people=4):
    budget = loop.Budget(steps=steps, seed=3)
    loop.begin(budget)
    toy = Toy(people)
    return toy, loop.fit(toy, toy_batch, out, budget, learning_rate=0.03)


def test_training_learns_repeats_resumes_and_saves(tmp_path):
    toy, done = run(tmp_path / "a", 40)
    assert done["loss"] < 0.5
    assert run(tmp_path / "b", 40)[1]["loss"] == done["loss"]

    resumed, more = run(tmp_path / "a", 41)
    assert more["steps"] == 41
    assert resumed.get_weights()[0] == pytest.approx(toy.get_weights()[0], abs=0.01)
    with pytest.raises(InputError, match="other data"):
        run(tmp_path / "a", 50, people=5)

    checkpoint.save(tmp_path / "a", toy.network, {"kind": "toy"})
    sample = toy_batch(np.random.default_rng(0))[0]
    loaded = checkpoint.as_run(checkpoint.load(tmp_path / "a").model)
    assert loaded(sample[0]) == pytest.approx(np.asarray(toy.network(sample))[0], abs=1e-4)


def test_a_budget_ends_at_its_first_limit():
    assert loop.Budget(minutes=2, steps=100).used(seconds=30, steps=50) == 0.5
    assert loop.Budget(minutes=2).used(seconds=500, steps=1) == 1


@pytest.mark.parametrize("kind", ["grey", "lbp_codes", "lbp_bits", "lbp_planes"])
def test_training_sees_what_the_door_sees(kind):
    grey = np.random.default_rng(0).integers(90, 110, (3, 16, 16), np.uint8)
    grey[0, 3, 3] = 255
    expected = np.stack([KINDS[kind](one) for one in grey])
    assert np.asarray(graph_inputs.prepare(kind, np.float32(grey))) == pytest.approx(expected, abs=1e-4)


def test_a_manifest_and_folders_give_the_same_samples(tmp_path):
    for name in ("Zoë/day/1.JPG", "bo/2.jpg", "bo/Thumbs.db", ".DS_Store"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"x")
    from_folders = manifest.read([tmp_path])
    assert {(s.person, s.session) for s in from_folders} == {("Zoë", "day"), ("bo", "")}
    (tmp_path / "index.csv").write_text(
        "Path;Person;Session\r\nZoë\\day\\1.JPG;Zoë;day\r\nbo/2.jpg;bo;\r\n", "utf-8-sig"
    )
    assert set(manifest.read([tmp_path])) == set(from_folders)


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="lists no pictures"):
        manifest.read([tmp_path])


def test_the_cache_notices_a_changed_file(tmp_path):
    file = tmp_path / "file"
    file.write_text("1")

    def value():
        return cache.kept("toy", [file], None, lambda: {"n": np.array(int(file.read_text()))})["n"]

    assert value() == 1
    file.write_text("22")
    assert value() == 22
    assert cache.folder().stat().st_mode & 0o077 == 0


def families():
    people = np.repeat([f"corpus/{family}/{member}" for family in range(40) for member in "ab"], 3)
    return crops.Crops(np.zeros((len(people), 8, 8), np.uint8), people, people)


def test_no_validation_person_or_relative_is_trained_on():
    training, unseen = ({p.split("/")[1] for p in part.people} for part in crops.split(families(), 0.3))
    assert unseen and training and not unseen & training


def test_a_source_named_validation_is_never_trained_on():
    people = np.concatenate([families().people, np.repeat([f"validation-door/{n}" for n in range(9)], 3)])
    training, unseen = crops.split(crops.Crops(np.zeros((len(people), 8, 8), np.uint8), people, people), 0.3)
    assert "validation-door" not in training.corpora
    assert np.count_nonzero(unseen.corpora == "validation-door") == 27


def test_each_label_has_its_own_pictures():
    faces = families()
    faces.grey[:, 0, 0] = np.unique(faces.people, return_inverse=True)[1]
    chosen = Pairs(faces, 20, morphs=False).some_of_each(4)
    assert (chosen[:, :, 0, 0] == np.arange(80)[:, None]).all()


def test_the_pair_loss_by_hand():
    vectors, labels = np.eye(2, dtype=np.float32)[[0, 0, 1, 1]], np.array([0, 0, 1, 1])
    loss = losses.pair_loss(vectors, vectors, labels, scale=2, margin=0.5)
    np.testing.assert_allclose(loss, np.log(np.e + 2) - 1, rtol=1e-5)


def test_a_batch_reversed_holds_the_same_people():
    _, labels, _ = Pairs(families(), 20, morphs=False)(np.random.default_rng(0))
    assert np.array_equal(labels, labels[::-1])
    assert len(set(labels)) > 10
