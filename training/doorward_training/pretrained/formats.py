"""Opens an ONNX, TFLite or Keras file as a function from one input to one output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import Model
from numpy.typing import ArrayLike, NDArray

from doorward.errors import BundleError, InputError
from doorward.media.arrays import NetworkFunction
from doorward.models.network import Network

Shape = tuple[int | None, ...]
"""Without the batch axis. None stands for a dynamic axis."""


@dataclass(frozen=True)
class ModelFile:
    shape: Shape
    runner: Callable[[Sequence[int]], NetworkFunction]
    """Gives the model as a function on inputs of one shape."""
    keras_model: Any = None
    input_name: str = ""


def read(path: Path) -> ModelFile:
    readers = {".onnx": _onnx, ".tflite": _tflite, ".keras": _keras, ".h5": _keras}
    if path.suffix.lower() not in readers:
        raise InputError(
            f"{path} is not an .onnx, .tflite or .keras file. Export the model to one of those, "
            "from PyTorch with torch.onnx.export"
        )
    try:
        return readers[path.suffix.lower()](path)
    except (InputError, ModuleNotFoundError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(
            f"{path} can't be loaded: {brief(error)} Check that the file is whole, "
            "or export it again with standard operators only"
        ) from error


def brief(error: BaseException) -> str:
    """A library's message as one sentence on one line."""
    return " ".join(str(error).split())[:400].rstrip(".") + "."


def input_shape_in(tflite: bytes | bytearray) -> NDArray[Any]:
    """The shape that the model loads at, as a view into the file."""
    graph = Model.GetRootAs(tflite).Subgraphs(0)
    return graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()


def loading_at(tflite: bytes, shape: ArrayLike) -> bytes:
    """A dynamic axis loads at a length of 1 unless it is set, and that may be too short for the model."""
    edited = bytearray(tflite)
    input_shape_in(edited)[:] = shape
    return bytes(edited)


def _onnx(path: Path) -> ModelFile:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    _check_one_of_each(
        path, *([end.name for end in ends] for ends in (session.get_inputs(), session.get_outputs()))
    )
    source = session.get_inputs()[0]
    if source.type != "tensor(float)":
        raise InputError(f"{path.name} takes a {source.type}. Export it with a float32 input")

    def run(values: NDArray[Any]) -> Any:
        return session.run(None, {source.name: values[None].astype(np.float32)})[0][0]

    return ModelFile(_without_batch(path, source.shape), lambda _: run, input_name=source.name)


def _tflite(path: Path) -> ModelFile:
    content = path.read_bytes()
    if not Model.ModelBufferHasIdentifier(content, 0):
        raise ValueError("it is not a TFLite model")
    graph = Model.GetRootAs(content).Subgraphs(0)
    ends = graph.InputsAsNumpy(), graph.OutputsAsNumpy()
    _check_one_of_each(path, *([graph.Tensors(int(n)).Name().decode() for n in end] for end in ends))
    source = graph.Tensors(graph.Inputs(0))
    shape = source.ShapeSignatureAsNumpy() if source.ShapeSignatureLength() else source.ShapeAsNumpy()

    def runner(fixed: Sequence[int]) -> NetworkFunction:
        try:
            return Network(loading_at(content, (1, *fixed)))
        except BundleError as error:
            raise ValueError(error.__cause__) from error

    return ModelFile(_without_batch(path, shape.tolist()), runner)


def _keras(path: Path) -> ModelFile:
    import keras

    from doorward_training import checkpoint

    model = keras.saving.load_model(path, compile=False)
    _check_one_of_each(path, *([end.name for end in ends] for ends in (model.inputs, model.outputs)))
    return ModelFile(_without_batch(path, model.inputs[0].shape), lambda _: checkpoint.as_run(model), model)


def _check_one_of_each(path: Path, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    for what, names in (("input", inputs), ("output", outputs)):
        if len(names) != 1:
            raise InputError(
                f"{path.name} has {len(names)} {what}s ({', '.join(names)}), and an encoder has one. "
                "Export it with only the face or the speech as input, and only the embedding as output"
            )


def _without_batch(path: Path, shape: Sequence[Any]) -> Shape:
    batch, *rest = [n if isinstance(n, int) and n > 0 else None for n in shape] or [None]
    if batch not in (None, 1):
        raise InputError(f"{path.name} takes batches of {batch}. Export it for a batch of 1, or of any size")
    return tuple(rest)
