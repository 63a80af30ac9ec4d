"""The facade: trained models in, a bundle out, unless the gate refuses one of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from doorward.arrays import Floats, Run, unit
from doorward.bundle import Bundle
from doorward.errors import BundleError, CheckFailed, InputError
from doorward.network import Network
from doorward_converters import anatomy, bundling, qat, quantize, scoring
from doorward_converters.bundling import Converted
from doorward_converters.source import Source, kind_of
from doorward_converters.validate import validate
from doorward_training.heldout import HeldOut

LAYER_SAMPLES = 16
COHORT_BYTES = 250_000


@dataclass(frozen=True)
class Options:
    qat_steps: int = 0
    compare: bool = False
    """Also make and measure the float32 and int16-activation builds."""


def convert_path(
    path: Path,
    data: Sequence[Path],
    root: Path | None,
    options: Options,
    input_kind: str = "",
    base: Bundle | None = None,
) -> list[Converted]:
    """A checkpoint folder or a Keras file. With `root`, the data is what the checkpoint was trained on."""
    if not path.is_dir():
        source = Source.from_keras(path, input_kind, base)
    elif kind_of(path) == "bnet":
        from doorward_converters import bnet

        return bnet.convert(path, data, options)
    else:
        source = Source.from_checkpoint(path)
    if root and not data:
        names = source.recipe.get("sources", [])
        data = [root / f"{name}.csv" if (root / f"{name}.csv").exists() else root / name for name in names]
        if missing := [corpus.name for corpus in data if not corpus.exists()]:
            raise InputError(f"{root} lacks corpora that {path} was trained on: {', '.join(missing)}")
    if not data:
        raise InputError(f"the calibration set for {path} is empty. Give it real samples with --data")
    return [convert_model(source, source.held_out(data, path if path.is_dir() else None), options)]


def convert_model(source: Source, held_out: HeldOut, options: Options | None = None) -> Converted:
    """Calibrate, quantize and validate one model. The result's `faults` say whether it may be bundled."""
    options, model, inputs = options or Options(), source.model, held_out.inputs
    quantize.check_inputs(model, inputs)
    original = tuned = quantize.export(model, inputs[0].shape)
    if options.qat_steps:
        tuned = quantize.export(qat.fine_tune(model, inputs, options.qat_steps), inputs[0].shape)
    int8 = quantize.quantize(quantize.calibrate(tuned, inputs))
    try:
        run = Network(int8)
        output = run(inputs[0])
    except (BundleError, RuntimeError) as error:
        raise InputError(f"the int8 build of {model.name} does not run: {error}") from error
    if source.is_encoder and output.size != output.shape[-1]:
        raise InputError(f"wrong shape: an encoder gives one vector, but {model.name} gives {output.shape}")

    exact, rounded = held_out.measure(Network(original)), held_out.measure(run)
    validation = validate(held_out, exact, rounded)
    layers = anatomy.layer_errors(tuned, int8, [inputs[n] for n in range(min(LAYER_SAMPLES, len(inputs)))])
    report = {
        "bytes": len(int8),
        "float32_bytes": len(original),
        "operators": asdict(anatomy.operators(int8)),
        "layers": [asdict(layer) for layer in layers],
        "worst_layer": asdict(max(layers, key=lambda layer: layer.added)) if layers else None,
        "validation": asdict(validation),
        "faults": validation.faults(),
    }
    builds = {}
    if options.compare:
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
        "output": list(output.shape),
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
    files[f"{source.kind}.tflite"] = int8
    if not report["faults"]:
        if held_out.settings:
            spec["settings"] = {**spec["settings"], **held_out.settings(run)}
        if source.is_encoder:
            _calibrate_scores(source.kind, held_out, run, rounded, spec, files)
            report["calibration"] = {**spec["calibration"], "under_floor": spec["accuracy"]["under_floor"]}
    return Converted(source.kind, spec, files, report, builds)


def _calibrate_scores(
    kind: str, held_out: HeldOut, run: Run, vectors: Floats, spec: dict[str, Any], files: dict[str, bytes]
) -> None:
    """Add the int8 encoder's calibration to `spec`, and its cohort to `files` if that is used."""
    probes = {0.0: vectors}
    if held_out.measure_short:
        short, long = held_out.seconds
        probes = {short: held_out.measure_short(run), long: vectors}
    cohort = stored = None
    if held_out.cohort:
        cohort = held_out.cohort(run)[: COHORT_BYTES // vectors.shape[1]]
        stored = np.rint(cohort * 127 / (np.abs(cohort).max(axis=1, keepdims=True) + 1e-12)).astype(np.int8)
        cohort = unit(stored.astype(np.float32))
    calibration, spec["accuracy"]["under_floor"] = scoring.fit(held_out, probes, cohort, kind)
    spec["calibration"] = asdict(calibration)
    if stored is not None and calibration.cohort_top:
        files[f"{kind}_cohort.npy"] = bundling.array_file(stored)


def write_bundle(
    out: Path, models: Sequence[Converted], base: Bundle | None, replace: bool = False
) -> Bundle:
    """The gate: nothing is written if any model has a fault."""
    if faults := [fault for model in models for fault in model.faults]:
        raise CheckFailed(
            f"no bundle was written. {'; '.join(faults)}. Calibrate on real data, or try --qat-steps"
        )
    return bundling.write(out, models, base, replace)
