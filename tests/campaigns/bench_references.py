"""Time each tuned part against its plain form, on one thread: LBP, the sinc front end, the int8 networks.

Needs the [train] extra, and the float checkpoints of the shipped bundle.
"""

import json
from pathlib import Path
from typing import Any

import click
import cv2
import keras
from numpy.lib.stride_tricks import sliding_window_view
from skimage.feature import local_binary_pattern

from doorward.media.arrays import Floats, Grey
from doorward.models.bundle import Bundle
from doorward.speech.sinc import FrontEnd, log_energy
from doorward.tools.bench import device, tflite, timing
from doorward.tools.bench.scene import staged
from doorward.vision.lbp import lbp
from doorward_converters.quantize import export
from doorward_training import checkpoint
from doorward_training.sinc import SincConv

PAPER_BANDS, PAPER_TAPS = 120, 251


def with_ratio(times: dict[str, timing.Summary]) -> dict[str, Any]:
    """Against the fastest form of the reference."""
    best = min(row["p50"] for name, row in times.items() if name != "doorward")
    return {**times, "times_faster": round(best / times["doorward"]["p50"], 1)}


def codes(frame: Grey, runs: int) -> dict[str, Any]:
    image = cv2.resize(frame[112:368, 192:448], (128, 128), interpolation=cv2.INTER_AREA).astype("uint8")
    calls = {"doorward": lambda: lbp(image), "scikit-image": lambda: local_binary_pattern(image, 8, 1)}
    return with_ratio(timing.in_turns(calls, runs))


def sinc(bundle: Bundle, speech: Floats, runs: int) -> dict[str, Any]:
    """The paper's layer gets the better of two float implementations, and is spared its pooling."""
    front, layer = FrontEnd(bundle.array("voice_bank")), SincConv(PAPER_BANDS, PAPER_TAPS)
    filters = keras.ops.convert_to_numpy(layer.filters())
    frozen = keras.Sequential(
        [keras.Input((1, len(speech), 1)), keras.layers.Conv2D(PAPER_BANDS, (1, PAPER_TAPS), use_bias=False)]
    )
    frozen.set_weights([filters[None, :, None, :]])
    windows = sliding_window_view(speech, PAPER_TAPS)

    def ours() -> None:
        front.reset()
        log_energy(front.feed(speech))

    def product() -> None:
        for start in range(0, len(windows), 1000):
            windows[start : start + 1000].copy() @ filters

    invoke = tflite.invoker("the paper's layer", export(frozen, (1, len(speech), 1)))
    return with_ratio(
        timing.in_turns({"doorward": ours, "stride 1, LiteRT": invoke, "stride 1, NumPy": product}, runs)
    )


def network(bundle: Bundle, folder: Path, runs: int) -> dict[str, Any]:
    kind = folder.name
    builds = {
        "int8": bundle.files[f"{kind}.tflite"],
        "float32": export(checkpoint.load(folder).model, bundle.network(kind).shape),
    }
    times = timing.in_turns({name: tflite.invoker(kind, build) for name, build in builds.items()}, runs)
    return {
        **{name: times[name] | {"bytes": len(build)} for name, build in builds.items()},
        "size_share": round(len(builds["int8"]) / len(builds["float32"]), 3),
        "times_faster": round(times["float32"]["p50"] / times["int8"]["p50"], 2),
    }


@click.command(help=__doc__)
@click.option(
    "--checkpoints",
    type=click.Path(exists=True, path_type=Path),
    default=Path(__file__).parents[2] / "checkpoints",
)
@click.option("--runs", default=100, type=click.IntRange(1), show_default=True)
def main(checkpoints: Path, runs: int) -> None:
    bundle = Bundle.open()
    kinds = [name.removesuffix(".tflite") for name in bundle.files if name.endswith(".tflite")]
    with timing.threads(1), staged(bundle) as scene:
        record = {
            "device": device.describe(),
            "lbp": codes(scene.frame, runs),
            "sinc": sinc(bundle, scene.speech, runs),
            "networks": {kind: network(bundle, checkpoints / kind, runs) for kind in kinds},
        }
    click.echo(json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
