"""One model to int8: calibrated, quantized, and validated against its float self."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from doorward.errors import BundleError, InputError
from doorward.identity.conditions import split_conditions
from doorward.media.arrays import Floats, NetworkFunction, unit
from doorward.models.network import Network
from doorward_converters import anatomy, bundling, qat, quantize, scoring, trials, voice_scoring
from doorward_converters.bundling import Converted
from doorward_converters.source import Source
from doorward_converters.validate import validate
from doorward_training.heldout import HeldOut

LAYER_SAMPLES = 16
COHORT_BYTES = 250_000


@dataclass(frozen=True)
class Options:
    qat_steps: int = 0
    compare: bool = False
    """Also make and measure the float32 and int16-activation builds."""
    keep_float: bool = False


def convert_model(source: Source, held_out: HeldOut, options: Options | None = None) -> Converted:
    """Calibrate, quantize and validate one model. The result's `faults` say whether it may be bundled."""
    options, model, inputs = options or Options(), source.model, held_out.inputs
    if model is not None:
        quantize.check_inputs(model, inputs)
    if source.is_encoder:  # too few people must show before the slow work
        trials.draw(held_out.people, held_out.corpora, held_out.sessions, enrolled=1)
    original = tuned = source.tflite or quantize.export(model, inputs[0].shape)
    if options.qat_steps:
        tuned = quantize.export(qat.fine_tune(model, inputs, options.qat_steps), inputs[0].shape)
    as_given = options.keep_float or quantize.is_quantized(original)
    in_float = anatomy.variance_tensors(tuned) if source.tflite else []
    built = original if as_given else quantize.quantize(quantize.calibrate(tuned, inputs), in_float)
    try:
        run = Network(built)
        output = run(inputs[0])
    except (BundleError, RuntimeError) as error:
        raise InputError(f"the int8 build of {source.name} does not run: {error}. Try --float") from error
    if source.is_encoder and output.size != max(output.shape):
        raise InputError(f"wrong shape: an encoder gives one vector, but {source.name} gives {output.shape}")

    rounded = held_out.measure(run)
    exact = rounded if as_given else held_out.measure(Network(original))
    validation = validate(held_out, exact, rounded)
    probes = [inputs[n] for n in range(min(LAYER_SAMPLES, len(inputs)))]
    layers = [] if as_given else anatomy.layer_errors(tuned, built, probes)
    report = {
        "as_given": as_given,
        "bytes": len(built),
        "float32_bytes": len(original),
        "operators": asdict(anatomy.operators(built)),
        "layers": [asdict(layer) for layer in layers],
        "worst_layer": asdict(max(layers, key=lambda layer: layer.added)) if layers else None,
        "validation": asdict(validation),
        "faults": validation.faults(),
    }
    builds = {}
    if options.compare and not as_given:
        builds[f"{source.kind}.float32.tflite"] = original
        try:
            int16 = quantize.to_int16(original, inputs)
            measured = validate(held_out, exact, held_out.measure(Network(int16)))
            report["int16"] = {"bytes": len(int16), "validation": asdict(measured)}
            builds[f"{source.kind}.int16.tflite"] = int16
        except (InputError, BundleError, RuntimeError) as error:
            report["int16"] = {"error": str(error)}

    recipe = dict(source.recipe)
    spec = {
        "input": recipe.pop("input", {}),
        "output": [output.size] if source.is_encoder else list(output.shape),
        "settings": recipe.pop("settings", {}),
        "training": recipe,
        "quantization": {"calibration_samples": len(inputs), "qat_steps": options.qat_steps},
        "accuracy": asdict(validation),
    }
    # A filter bank's rounding to half precision lies 20 dB under the floor of what the networks hear.
    files = {
        f"{name}.npy": bundling.array_file(array.astype(np.float16) if name.endswith("_bank") else array)
        for name, array in source.arrays.items()
    }
    files[f"{source.kind}.tflite"] = built
    if not report["faults"]:
        if held_out.settings:
            spec["settings"] = {**spec["settings"], **held_out.settings(run)}
        if source.is_encoder:
            _calibrate_scores(source.kind, held_out, run, rounded, spec, files)
            report["calibration"] = {**spec["calibration"], "under_floor": spec["accuracy"]["under_floor"]}
    return Converted(source.kind, spec, files, report, builds)


def _calibrate_scores(
    kind: str,
    held_out: HeldOut,
    run: NetworkFunction,
    vectors: Floats,
    spec: dict[str, Any],
    files: dict[str, bytes],
) -> None:
    """Add the int8 encoder's calibration to `spec`, and its cohort to `files` if that is used."""
    conditions = spec["input"].get("conditions", 0)
    cohort = stored = None
    if held_out.cohort:
        cohort = split_conditions(held_out.cohort(run), conditions)[0][: COHORT_BYTES // vectors.shape[1]]
        stored = np.rint(cohort * 127 / (np.abs(cohort).max(axis=1, keepdims=True) + 1e-12)).astype(np.int8)
        cohort = unit(stored.astype(np.float32))
    if held_out.doors:
        calibration, under_floor = voice_scoring.fit(held_out.doors(run), cohort, conditions)
    else:
        calibration, under_floor = scoring.fit(held_out, vectors, cohort)
    spec["calibration"], spec["accuracy"]["under_floor"] = asdict(calibration), under_floor
    if stored is not None and calibration.cohort_top:
        files[f"{kind}_cohort.npy"] = bundling.array_file(stored)
