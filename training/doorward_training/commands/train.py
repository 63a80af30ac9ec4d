"""`doorward train KIND`: each subcommand hands its options to `doorward_training.KIND.train`."""

import importlib
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from doorward.cli.file_lists import SeveralAfterOneFlag
from doorward.cli.output import json_option, show
from doorward.errors import InputError
from doorward_training.commands.encoder_options import encoder_options

EXISTING = click.Path(exists=True, path_type=Path)
DEFAULT_MINUTES = 30.0
Decorator = Callable[[Any], Any]


@click.group()
def command() -> None:
    """Train a model. DATA is a manifest (path,person,session), or a folder with one or a folder per person.

    A run that was stopped goes on when the same command is given again.
    """


def _path(flag: str, text: str, **more: Any) -> Decorator:
    return click.option(flag, type=EXISTING, help=text, **more)


def _teacher_option(others: str) -> Decorator:
    text = (
        f"An encoder to learn from: an .onnx, .tflite or .keras file, or hf://OWNER/REPO/FILE; or {others}."
    )
    return click.option("--teacher", metavar="MODEL", help=text)


def _teacher(trait: str, options: dict[str, Any]) -> Any:
    """Takes the teacher's own options out of `options`, and opens it before the data is prepared."""
    from doorward_training.pretrained import InputOptions, PretrainedEncoder, hub

    given = InputOptions(**{field.name: options.pop(field.name) for field in fields(InputOptions)})
    if not (name := options["teacher"]):
        if given != InputOptions():
            raise InputError("--input, --mean, --scale, --window and --length describe a --teacher. Give one")
        return None
    if trait == "voice" and name.endswith(".npz"):
        return hub.locate(name)
    teacher = PretrainedEncoder.open(name, given)
    if teacher.trait != trait:
        raise InputError(
            f"the teacher {name} is a {teacher.trait} encoder. Give a {trait} encoder, or check --input"
        )
    return teacher.path if trait == "face" and teacher.path.is_dir() else teacher


def _add(name: str, text: str, *options: Decorator, module: str | None = None) -> None:
    def run(
        out: Path, minutes: float | None, steps: int | None, seed: int, as_json: bool, **rest: Any
    ) -> None:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        from doorward.models.network import muted_stderr

        with muted_stderr():
            import keras

            from doorward_training import checkpoint, loop

            loop.on_gpu()  # the first look for a GPU logs an error if there is none

        if rest.pop("bfloat16"):
            keras.config.set_dtype_policy("mixed_bfloat16")
        if (out / checkpoint.MODEL).exists() and not any(out.rglob(loop.STATE)):
            raise InputError(f"{out} already holds a model. Choose a new --out; --start fine-tunes one")
        budget = loop.Budget(minutes or (None if steps else DEFAULT_MINUTES), steps, seed)
        if name in ("face", "voice"):
            rest["teacher"] = _teacher(name, rest)
        rest = {key: list(value) if isinstance(value, tuple) else value for key, value in rest.items()}
        train = importlib.import_module(f"doorward_training.{module or name}").train
        figures = train(out=out, budget=budget, **rest)
        lines = [
            f"Wrote {out}. On validation data:",
            *(f"  {key}: {value}" for key, value in figures.items()),
        ]
        show(as_json, figures, "\n".join(lines))

    shared = (
        click.option(
            "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Run folder."
        ),
        click.option(
            "--minutes",
            type=click.FloatRange(0, min_open=True),
            help=f"Training time, without preparing the data. [default: {DEFAULT_MINUTES:g}]",
        ),
        click.option(
            "--steps", type=click.IntRange(1), help="Steps; unlike --minutes, this repeats exactly."
        ),
        click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
        click.option(
            "--bfloat16", is_flag=True, help="Faster on a CPU with AVX512-BF16; always on with a GPU."
        ),
        json_option,
    )
    for option in reversed((*options, *shared)):
        run = option(run)
    command.command(name, help=text, cls=SeveralAfterOneFlag)(run)


_DATA = (
    click.argument("sources", metavar="DATA...", nargs=-1, required=True, type=EXISTING),
    _path("--start", "A checkpoint to fine-tune."),
)
_ALIGNER = _path("--bundle", "The bundle whose detector aligns the faces. [default: the shipped one]")
_FINDING = (
    *_DATA,
    _path("--backgrounds", "Pictures without faces.", multiple=True, required=True),
    _path("--teacher", "For labels: the wheel from `pip download --no-deps mediapipe==0.10.21`."),
)

_add(
    "face",
    "The face encoder, from pictures of many people.",
    *_DATA,
    click.option("--size", type=click.Choice(["door", "teacher", "tiny"]), default="door", show_default=True),
    click.option(
        "--features",
        type=click.Choice(["lbp_planes", "lbp_bits", "lbp_codes", "grey"]),
        default="lbp_planes",
        show_default=True,
    ),
    _teacher_option("a larger face checkpoint"),
    encoder_options,
    click.option(
        "--rate",
        type=click.FloatRange(0, 1, min_open=True),
        help="The highest learning rate. [default: 0.005, or 0.0006 with --start]",
    ),
    _ALIGNER,
)
_add(
    "voice",
    "The speaker encoder and its sinc bank, from recordings of many people.",
    *_DATA,
    _path("--bank", "The voice checkpoint whose sinc bank to keep. [default: learn one]"),
    _teacher_option("a voice checkpoint, or an .npz file with a vector for each speaker"),
    encoder_options,
    click.option("--without", help="For an ablation: learned-bank, augmentation or centring."),
)
_add(
    "digits",
    "The digit check, from transcribed speech.",
    *_DATA,
    _path("--voice", "The voice checkpoint whose sinc bank it shares. [default: the shipped one]"),
)
_add("detector", "The face detector, from pictures of one face each.", *_FINDING)
_add("landmarks", "The five-landmark network that follows the detector.", *_FINDING)
_add(
    "liveness",
    "The texture check, from live faces and prints.",
    *_DATA,
    _path("--backgrounds", "Pictures without faces, to show behind them.", multiple=True),
    _path("--teacher", "To cut people out: the wheel from `pip download --no-deps mediapipe==0.10.21`."),
    _ALIGNER,
)
_add(
    "bnet",
    "The first paper's BNet, for one household.",
    _path("--faces", "The household's pictures.", multiple=True, required=True),
    _path("--voices", "The household's recordings, under the same names.", multiple=True, required=True),
    _path("--stranger-faces", "Other people's pictures, to calibrate on.", multiple=True, required=True),
    _path("--stranger-voices", "Other people's recordings, likewise.", multiple=True, required=True),
    _path("--noise", "Recordings of noise.", multiple=True),
    click.option(
        "--fusion", type=click.Choice(["concatenation", "average", "weighted"]), default="concatenation"
    ),
    module="papers",
)
