"""From models and data to a bundle: check everything, convert, compare with the base, and gate."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from doorward.errors import BundleError, CheckFailed, InputError
from doorward.models.bundle import Bundle
from doorward_converters import bundling, comparison, people
from doorward_converters.bundling import Converted
from doorward_converters.convert import Options, convert_model
from doorward_converters.source import Source, kind_of
from doorward_training.pretrained import InputOptions, hub

INPUT_HINT = "Check --input, --mean, --scale and --window against the model's own documentation"


@dataclass(frozen=True)
class Job:
    """A model and its data, checked as far as they can be without slow work. A BNet has no `source`."""

    path: Path
    source: Source | None
    data: Sequence[Path]


def plan(
    name: str,
    data: Sequence[Path],
    root: Path | None,
    given: InputOptions,
    options: Options,
    base: Bundle | None,
) -> Job:
    """`name` is a checkpoint folder, a file or a hub address. With `root`, the data is a checkpoint's own."""
    if name.startswith(hub.SCHEME) or not hub.locate(name).is_dir():
        trait = given.check(name).trait
        if not data:
            raise InputError(f"the calibration set for {name} is empty. Give it real samples with --data")
        if options.qat_steps and Path(name).suffix.lower() in (".onnx", ".tflite"):
            raise InputError(f"--qat-steps needs a Keras model, and {name} is none. Try --float instead")
        data, count = people.check(trait, data)
        source = Source.from_file(name, given, base)
        recipe = {**source.recipe, "validation_share": people.validation_share(count)}
        return Job(Path(name), replace(source, recipe=recipe), data)
    if kind_of(path := Path(name)) == "bnet":
        return Job(path, None, data)
    source = Source.from_checkpoint(path)
    if data and source.is_encoder:
        data, _ = people.check(source.kind, data)
    elif root:
        names = source.recipe.get("sources", [])
        data = [root / f"{name}.csv" if (root / f"{name}.csv").exists() else root / name for name in names]
        if missing := [corpus.name for corpus in data if not corpus.exists()]:
            raise InputError(
                f"{root} lacks corpora that {path} was trained on: {', '.join(missing)}. "
                "Put them there, or give others with --data"
            )
    if not data:
        raise InputError(f"the calibration set for {path} is empty. Give it real samples with --data")
    return Job(path, source, data)


def check_together(jobs: Sequence[Job]) -> None:
    kinds = [kind for job in jobs for kind in ([job.source.kind] if job.source else ["face", "voice"])]
    if twice := next((kind for kind in kinds if kinds.count(kind) > 1), None):
        raise InputError(f"two of the models are {twice} models, and a bundle holds one. Leave one out")


def convert(job: Job, options: Options, base: Bundle | None) -> list[Converted]:
    """An encoder that passes on its own is then compared with the base's."""
    if not (source := job.source):
        from doorward_converters import bnet

        return bnet.convert(job.path, job.data, options)
    held_out = source.held_out(job.data, job.path if source.tflite is None else None)
    try:
        model = convert_model(source, held_out, options)
    except CheckFailed as error:
        raise (error if source.tflite is None else CheckFailed(f"{error}. {INPUT_HINT}")) from None
    if source.is_encoder and base and source.kind in base.models and not model.faults:
        _compare(model, job.data, set(held_out.people), base)
    return [model]


def write_bundle(
    out: Path,
    models: Sequence[Converted],
    base: Bundle | None,
    replace: bool = False,
    accept_worse: bool = False,
) -> Bundle:
    """The gate. Nothing is written if a model has a fault, or is worse than the base's and not accepted."""
    if faults := [fault for model in models for fault in model.faults]:
        raise CheckFailed(
            f"no bundle was written. {'; '.join(faults)}. "
            "Calibrate on real data, or try --qat-steps or --float"
        )
    if not accept_worse and (worse := [way for model in models for way in model.worse]):
        hint = (
            f"{INPUT_HINT}, or pass"
            if any("own_model" in m.spec.get("training", {}) for m in models)
            else "Pass"
        )
        raise CheckFailed(
            f"no bundle was written. {'; '.join(worse)}. {hint} --accept-worse to write it anyway"
        )
    return bundling.write(out, models, base, replace)


def _compare(model: Converted, data: Sequence[Path], validating: set[str], base: Bundle) -> None:
    """Adds the comparison to the model's report and to its entry in the manifest."""
    samples = [each for each in people.samples_of(model.kind, data) if people.name_of(each) in validating]
    with tempfile.TemporaryDirectory() as folder:
        new = bundling.write(Path(folder), [model], base)
    try:
        found = asdict(comparison.compare(model.kind, samples, base, new))
    except (BundleError, InputError) as error:
        model.report["worse"] = [f"it can't be compared with the base bundle: {error}"]
    else:
        model.report["comparison"] = model.spec["accuracy"]["comparison"] = found
        model.report["worse"] = found["worse"]
