"""`doorward convert`."""

import logging
import os
from pathlib import Path
from typing import Any

import click

from doorward.cli import comparison
from doorward.cli.file_lists import SeveralAfterOneFlag
from doorward.cli.output import json_option, show
from doorward.errors import CheckFailed, InputError
from doorward.models.bundle import Bundle
from doorward_training.commands.encoder_options import encoder_options

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(cls=SeveralAfterOneFlag)
@click.argument("models", nargs=-1, required=True)
@click.option("--out", required=True, type=FOLDER, help="The folder for the new bundle.")
@click.option("--data", multiple=True, type=EXISTING, help="Manifests, or folders with a folder per person.")
@click.option("--root", type=FOLDER, help="In place of --data: where the corpora in each model's recipe are.")
@encoder_options
@click.option(
    "--base", type=FOLDER, help="The bundle that gives the other models.  [default: the shipped one]"
)
@click.option("--no-base", is_flag=True, help="Bundle only the models that are given.")
@click.option("--qat-steps", type=click.IntRange(0), default=0, help="Fine-tune with rounding simulated.")
@click.option("--compare", type=FOLDER, help="Also measure float32 and int16 builds, and write them here.")
@click.option("--float", "keep_float", is_flag=True, help="Do not quantize: larger and slower, but exact.")
@click.option(
    "--accept-worse", is_flag=True, help="Write the bundle even if it is clearly worse than the base."
)
@click.option("--replace", is_flag=True, help="Replace the bundle in the --out folder.")
@json_option
def command(
    models: tuple[str, ...],
    out: Path,
    data: tuple[Path, ...],
    root: Path | None,
    base: Path | None,
    no_base: bool,
    qat_steps: int,
    compare: Path | None,
    keep_float: bool,
    accept_worse: bool,
    replace: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Quantize MODELS to int8, validate them, and write a bundle unless one of them got worse.

    Each of MODELS is a checkpoint folder of `doorward train`, or an .onnx, .tflite or .keras encoder:
    a path, or hf://OWNER/REPO/FILE.
    """
    from doorward.models.network import muted_stderr
    from doorward_converters import bundling

    if data and root:
        raise InputError("give --data or --root, not both")
    if base and no_base:
        raise InputError("give --base or --no-base, not both")
    if keep_float and (qat_steps or compare):
        raise InputError("--float leaves nothing for --qat-steps or --compare to do. Leave one out")
    if compare and compare.resolve().is_relative_to(out.resolve()):
        raise InputError("--compare needs a folder outside the bundle's")
    bundling.check_destination(out, replace)
    others = None if no_base else Bundle.open(base)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ["KERAS_BACKEND"] = "tensorflow"  # TFLite's converter reads no other backend's graphs
    with muted_stderr():
        import tensorflow

        from doorward_converters import convert, pipeline, report
        from doorward_training.pretrained import InputOptions

        tensorflow.config.list_physical_devices()  # its first look for a GPU logs an error if there is none

    for library in ("absl", "tensorflow"):
        logging.getLogger(library).setLevel(logging.ERROR)

    options = convert.Options(qat_steps, compare is not None, keep_float)
    jobs = [pipeline.plan(name, data, root, InputOptions(**given), options, others) for name in models]
    pipeline.check_together(jobs)
    converted = []
    for job in jobs:
        for model in pipeline.convert(job, options, others):
            converted.append(model)
            if model.report and not as_json:
                click.echo(report.describe(model.kind, model.report))
                if found := model.report.get("comparison"):
                    click.echo(comparison.describe(model.kind, found))
    if compare:
        bundling.write_builds(compare, converted)
    result = {"bundle": None, "models": {model.kind: model.report for model in converted}}
    try:
        bundle = pipeline.write_bundle(out, converted, others, replace, accept_worse)
    except CheckFailed:
        if as_json:
            show(as_json, result, "")
        raise
    size = sum(map(len, bundle.files.values()))
    written = {"bundle": bundle.id, "path": str(out), "bytes": size}
    show(as_json, result | written, f"Wrote bundle {bundle.id} to {out}: {size / 1e6:.2f} MB")
