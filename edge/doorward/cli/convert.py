"""`doorward convert`."""

import logging
import os
from pathlib import Path

import click

from doorward.bundle import Bundle
from doorward.cli import json_option, show
from doorward.cli.several import SeveralAfterOneFlag
from doorward.errors import InputError

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(cls=SeveralAfterOneFlag)
@click.argument("models", nargs=-1, required=True, type=EXISTING)
@click.option("--out", required=True, type=FOLDER, help="The folder for the new bundle.")
@click.option("--data", multiple=True, type=EXISTING, help="Manifests, or folders with a folder per person.")
@click.option("--root", type=FOLDER, help="In place of --data: where the corpora in each model's recipe are.")
@click.option("--input", "input_kind", default="", metavar="KIND", help="What a .keras encoder takes.")
@click.option(
    "--base", type=FOLDER, help="The bundle that gives the other models.  [default: the shipped one]"
)
@click.option("--no-base", is_flag=True, help="Bundle only the models that are given.")
@click.option("--qat-steps", type=click.IntRange(0), default=0, help="Fine-tune with rounding simulated.")
@click.option("--compare", type=FOLDER, help="Also measure float32 and int16 builds, and write them here.")
@click.option("--replace", is_flag=True, help="Replace the bundle in the --out folder.")
@json_option
def command(
    models: tuple[Path, ...],
    out: Path,
    data: tuple[Path, ...],
    root: Path | None,
    input_kind: str,
    base: Path | None,
    no_base: bool,
    qat_steps: int,
    compare: Path | None,
    replace: bool,
    as_json: bool,
) -> None:
    """Quantize MODELS to int8, validate them, and write a bundle unless one of them got worse.

    Each of MODELS is a checkpoint folder of `doorward train`, or a .keras encoder of your own.
    """
    from doorward_converters import bundling

    if data and root:
        raise InputError("give --data or --root, not both")
    if base and no_base:
        raise InputError("give --base or --no-base, not both")
    if compare and compare.resolve().is_relative_to(out.resolve()):
        raise InputError("--compare needs a folder outside the bundle's")
    bundling.check_destination(out, replace)
    others = None if no_base else Bundle.open(base)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    from doorward_converters import convert, report

    logging.getLogger("absl").setLevel(logging.ERROR)

    options = convert.Options(qat_steps, compare is not None)
    converted = []
    for path in models:
        for model in convert.convert_path(path, data, root, options, input_kind, others):
            converted.append(model)
            if model.report and not as_json:
                click.echo(report.describe(model.kind, model.report))
    if compare:
        bundling.write_builds(compare, converted)
    result = {"bundle": None, "models": {model.kind: model.report for model in converted}}
    if as_json and any(model.faults for model in converted):
        show(as_json, result, "")
    bundle = convert.write_bundle(out, converted, others, replace)
    size = sum(map(len, bundle.files.values()))
    written = {"bundle": bundle.id, "path": str(out), "bytes": size}
    show(as_json, result | written, f"Wrote bundle {bundle.id} to {out}: {size / 1e6:.2f} MB")
