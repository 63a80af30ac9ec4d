"""ONNX to float TFLite, by onnx2tf. It pins all its dependencies, so uv runs it in its own environment."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from glob import escape
from pathlib import Path

import numpy as np

from doorward.errors import InputError
from doorward.media.arrays import Floats
from doorward_training.pretrained import InputOptions, PretrainedEncoder
from doorward_training.pretrained.inputs import KINDS, shape_of

ONNX2TF, PYTHON = "onnx2tf==2.6.9", ">=3.12,<3.14"
LEAST_COSINE = 0.999


def to_tflite(encoder: PretrainedEncoder, options: InputOptions) -> tuple[PretrainedEncoder, bytes]:
    """The same encoder at a fixed shape, and its file. It is refused unless it matches ONNX Runtime."""
    name, source, shape = encoder.path.name, encoder.file.input_name, (1, *shape_of(encoder.spec))
    arguments = [
        "-i",
        "model.onnx",
        "-o",
        "out",
        "-ois",
        f"{source}:{','.join(map(str, shape))}",
        "-v",
        "error",
    ]
    # Left alone, onnx2tf moves the second axis to the end, which suits only faces with channels first.
    if len(shape) > 2 and not (encoder.trait == "face" and encoder.spec.get("channels_first")):
        arguments += ["-kat", source]
    with tempfile.TemporaryDirectory() as folder:
        # It rewrites the file that it is given. Large models keep their weights in a file beside that.
        shutil.copyfile(encoder.path, Path(folder, "model.onnx"))
        for weights in encoder.path.parent.glob(f"{escape(encoder.path.stem)}.*data"):
            shutil.copyfile(weights, Path(folder, weights.name))
        done, built = _onnx2tf(arguments, folder), Path(folder, "out", "model_float32.tflite")
        if done.returncode or not built.exists():
            raise InputError(f"TFLite can't run {name}: {_cause(done.stdout)}")
        length = encoder.spec[KINDS[options.kind].length]
        converted = PretrainedEncoder.open(
            built.rename(built.with_name(f"{name}.tflite")), replace(options, length=length)
        )
        converted = replace(converted, bank=encoder.bank)
        content = converted.path.read_bytes()
    if not (cosine := (_on_noise(encoder) * _on_noise(converted)).sum(axis=1).min()) >= LEAST_COSINE:
        raise InputError(
            f"onnx2tf's build of {name} gives other vectors than the model, with a cosine of {cosine:.3f}. "
            "Convert it to TFLite in its own framework, or use it as --teacher in `doorward train`"
        )
    return converted, content


def _onnx2tf(arguments: list[str], folder: str) -> subprocess.CompletedProcess[str]:
    from uv import find_uv_bin

    # uv looks for a Python along PATH before it downloads one, and pyenv's shims hide all versions but one.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv").glob("versions/*/bin")
    environment = os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), *map(str, pyenv)])}
    tool = [
        find_uv_bin(),
        "tool",
        "run",
        "--quiet",
        "--compile-bytecode",
        "--python",
        PYTHON,
        "--from",
        ONNX2TF,
    ]

    def run(*command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*tool, *command],
            cwd=folder,
            env=environment | {"TQDM_DISABLE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    if (installed := run("python", "-c", "")).returncode:
        raise InputError(
            f"reading ONNX needs {ONNX2TF} on Python 3.12 or 3.13, and uv could not set that up: "
            f"{' '.join(installed.stdout.split())[-300:]}. Install such a Python and go online once, "
            "or give a .tflite file"
        )
    return run("onnx2tf", *arguments)


def _cause(output: str) -> str:
    output = re.sub(r"\x1b\[[\d;]*m", "", output)
    names = sorted(set(re.findall(r"\bop=(\w+)", output)))
    cause = f"unsupported operator {', '.join(names)}" if names else output.strip().rpartition("\n")[2][:400]
    return f"{cause}. Export it without that, or use it as --teacher in `doorward train`"


def _on_noise(encoder: PretrainedEncoder) -> Floats:
    random = np.random.default_rng(0)
    if encoder.trait == "face":
        return encoder.faces(random.integers(0, 256, (3, encoder.view.size, encoder.view.size), np.uint8))
    return encoder.voices(random.normal(0, 0.1, (3, 32_000)).astype(np.float32))
