"""A narrow BNet on made-up people, from training through `doorward convert` to the door's matcher."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

keras = pytest.importorskip("keras")

from doorward.cli import main  # noqa: E402
from doorward.identity.gallery import Template  # noqa: E402
from doorward.identity.matcher import Matcher  # noqa: E402
from doorward.identity.reasons import Reason  # noqa: E402
from doorward.media.arrays import unit  # noqa: E402
from doorward.models.bundle import Bundle  # noqa: E402
from doorward.speech.encoder import VoiceEncoder  # noqa: E402
from doorward.vision.encoder import FaceEncoder  # noqa: E402
from doorward_training.papers import household, networks  # noqa: E402
from doorward_training.papers.parts import TrainedBNet  # noqa: E402
from doorward_training.papers.protocol import Plan  # noqa: E402
from support import virtual  # noqa: E402


def doorward(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("bnet") / "run"
    keras.backend.clear_session()
    household.fit(
        virtual.crowd(12, 30, 4), 3, "weighted", Plan(epochs=2, batches=25, batch=16, narrow=8), out
    )
    return out


@pytest.fixture(scope="module")
def decide(run):
    """For person A's face with person B's voice, against the three residents."""
    keras.backend.clear_session()  # layers are named anew, as in another process
    result = doorward("convert", run, "--out", run.parent / "bundle", "--no-base")
    assert result.exit_code == 0, result.output
    bundle, rng = Bundle.open(run.parent / "bundle"), np.random.default_rng(1)
    faces, voices = (
        FaceEncoder.of(bundle),
        VoiceEncoder(bundle.network("voice"), bundle.spec("voice").input),
    )

    def see(person):
        return faces.embed_crop(virtual.face(person, rng))

    def hear(person):
        return voices.embed(virtual.voice(person, rng, 1.5).reshape(-1, 160))

    gallery = [Template(str(n), np.stack([see(n), see(n)]), np.stack([hear(n)] * 3)) for n in range(3)]
    return lambda face, voice, *rates: Matcher(bundle, gallery, *rates).decide(see(face), hear(voice), 1.5)


def test_residents_are_admitted(decide):
    """Thirty strangers can't vouch for the default rate, so this asks for 1 in 100."""
    matches = [decide(n, n, 0.01, 0.03) for n in range(3)]
    assert [match.candidate for match in matches] == ["0", "1", "2"]
    assert any(match.identity for match in matches), str(matches)


def test_new_strangers_and_borrowed_traits_are_not(decide):
    assert not any(decide(n, n).identity for n in range(100, 130))
    assert {decide(0, n).reason for n in (1, 2, 100, 101, 102)} == {Reason.VOICE}
    assert not any(decide(n, 0).identity for n in (1, 2, 100, 101, 102))


@pytest.mark.parametrize("fusion", networks.FUSERS)
def test_the_doors_head_is_the_networks(fusion):
    rng, model = np.random.default_rng(0), networks.bnet(fusion, 16)
    head = model.get_layer("bimodal")
    head.set_weights([rng.uniform(0.1 if w.ndim < 2 else -1, 1, w.shape) for w in head.get_weights()])
    trained = TrainedBNet(model, {"seed": 0}, virtual.crowd(2, 1, 3))
    faces, voices = unit(rng.normal(size=(2, 5, 32)).astype(np.float32))
    expected = head([faces * trained.lengths["face"], voices * trained.lengths["voice"]])
    assert trained.head()(faces, voices) == pytest.approx(keras.ops.convert_to_numpy(expected), abs=1e-3)


def test_convert_refuses_too_few_strangers(run, tmp_path):
    shutil.copytree(run, tmp_path / "run")
    replace(TrainedBNet.load(run).data, users=30).save(tmp_path / "run" / "data.npz")
    result = doorward("convert", tmp_path / "run", "--out", tmp_path / "bundle", "--no-base")
    assert (result.exit_code, "strangers" in result.stderr) == (2, True)
    assert not (tmp_path / "bundle").exists()


def test_training_refuses_too_few_strangers_and_a_resident_without_a_voice(tmp_path):
    def index(name, people, ending):
        rows = [f"{person}{n}{ending},{person}" for person in people for n in range(3)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["path,person", *rows]))
        return [f"--{name}", tmp_path / f"{name}.csv"]

    def refusal(voices):
        result = doorward(
            *("train", "bnet", "--out", tmp_path / "run"),
            *index("faces", ["anna", "ben"], ".jpg"),
            *index("voices", voices, ".wav"),
            *index("stranger-faces", ["anna", *range(29)], ".jpg"),
            *index("stranger-voices", range(40), ".wav"),
        )
        assert result.exit_code == 2
        return result.stderr

    assert "There are 29" in refusal(["anna", "ben"])
    assert "Only one was found for ben" in refusal(["anna"])
    assert not (tmp_path / "run").exists()


def test_the_exported_branches_compute_the_same(run):
    trained = TrainedBNet.load(run)
    for kind, branch in trained.branches.items():
        inputs = np.random.default_rng(0).random((3, *branch.input_shape[1:]), np.float32)
        expected = trained.model.get_layer(kind).predict_on_batch(inputs)
        assert branch.predict_on_batch(inputs) == pytest.approx(expected, abs=1e-2)
