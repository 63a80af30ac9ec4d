"""Keras to TFLite in three steps: `export` in float, `calibrate` the ranges, `quantize`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert.schema_py_generated import ModelT, TensorType
from ai_edge_litert.tools.flatbuffer_utils import convert_object_to_bytearray, opcode_to_name
from numpy.typing import NDArray
from tensorflow.lite.python.convert import ConverterError, mlir_quantize
from tensorflow.lite.python.optimize.calibrator import Calibrator
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from doorward.errors import InputError
from doorward.models.network import muted_stderr
from doorward_training.pretrained.formats import brief, input_shape_in, loading_at

Inputs = Sequence[NDArray[Any]]
"""Real inputs of a network, without a batch axis."""


def to_int8(model: Any, inputs: Inputs) -> bytes:
    """A Keras model as full-integer TFLite. An input axis of None stays dynamic."""
    check_inputs(model, inputs)
    return quantize(calibrate(export(model, inputs[0].shape), inputs))


def check_inputs(model: Any, inputs: Inputs) -> None:
    shape = input_shape(model)
    if not len(inputs):
        raise InputError(f"the calibration set for {model.name} is empty. Give it real samples with --data")
    for sample in inputs:
        if len(sample.shape) != len(shape) or any(
            wanted not in (None, given) for wanted, given in zip(shape, sample.shape, strict=True)
        ):
            raise InputError(f"wrong shape: {model.name} takes {shape}, but its inputs are {sample.shape}")
        if not np.isfinite(sample).all():
            raise InputError(f"the calibration set for {model.name} holds values that are not numbers")


def input_shape(model: Any) -> tuple[int | None, ...]:
    if len(model.inputs) != 1 or len(model.outputs) != 1:
        raise InputError(
            f"{model.name} has {len(model.inputs)} inputs and {len(model.outputs)} outputs, not one of each"
        )
    return tuple(model.inputs[0].shape[1:])


def export(model: Any, usual_shape: Sequence[int]) -> bytes:
    """The float32 build, for a batch of one. It loads at `usual_shape`, as a length of 1 may be too short."""
    function = tf.function(lambda values: model(values, training=False), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec((1, *input_shape(model)), tf.float32))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([convert_variables_to_constants_v2(traced)])
    try:
        with muted_stderr():
            return loading_at(converter.convert(), (1, *usual_shape))
    except ConverterError as error:
        names = sorted(set(re.findall(r"'tf\.(\w+)' op", str(error))))
        cause = f"unsupported operator {', '.join(names)}" if names else str(error)[:500]
        raise InputError(f"TFLite can't run {model.name}: {cause}. Build the model without it") from error


def calibrate(float_model: bytes, inputs: Inputs) -> bytes:
    """The float build, with the range that each tensor takes on `inputs`."""
    try:
        with muted_stderr():
            calibrated = bytes(
                Calibrator(_with_plain_slopes(float_model)).calibrate(lambda: _batches(inputs))
            )
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"the model can't be calibrated: {brief(error)} Pass --float to keep it as it is"
        ) from error
    model = ModelT.InitFromPackedBuf(calibrated)
    for tensor in model.subgraphs[0].tensors:
        found, constant = tensor.quantization, model.buffers[tensor.buffer].data
        values = [] if found is None or found.min is None else [found.min, found.max]
        if constant is not None and tensor.type == TensorType.FLOAT32:
            values = constant.view(np.float32)
        if not np.isfinite(values).all():  # the quantizer would crash the process
            raise InputError(
                f"the tensor {tensor.name.decode()} has no finite range, so it can't be quantized. "
                "Check --mean and --scale, or pass --float"
            )
    return calibrated


def quantize(calibrated: bytes, in_float: Sequence[str] = ()) -> bytes:
    """Int8 weights, activations, input and output. An operator with no int8 kernel stays in float,
    as do those that give the tensors `in_float`.

    Convolutions get a scale for each channel. A dense layer gets one, as tflite-runtime 2.14 requires.
    """
    try:
        with muted_stderr():
            quantized = mlir_quantize(
                calibrated,
                input_data_type=tf.int8,
                output_data_type=tf.int8,
                disable_per_channel_for_dense_layers=True,
                denylisted_nodes=list(in_float) or None,
            )
    except (ConverterError, RuntimeError) as error:
        raise InputError(
            "TensorFlow's quantizer can't read the model. Pass --float to keep it as it is"
        ) from error
    return loading_at(_with_open_slices(quantized), input_shape_in(calibrated))


def _with_open_slices(content: bytes) -> bytes:
    """The quantizer gives a slice to the end of a dynamic axis the largest size there is, not SLICE's -1."""
    model = ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    for operator in graph.operators:
        if opcode_to_name(model, operator.opcodeIndex) == "SLICE":
            sizes = graph.tensors[operator.inputs[2]]
            if (buffer := model.buffers[sizes.buffer]).data is not None and sizes.type == TensorType.INT32:
                values = buffer.data.view(np.int32)
                buffer.data = np.where(values > 2**30, np.int32(-1), values).view(np.uint8)
    return bytes(convert_object_to_bytearray(model))


def to_int16(float_model: bytes, inputs: Inputs) -> bytes:
    """Int8 weights with int16 activations, for comparison: XNNPACK does not run it."""
    try:
        return bytes(
            Calibrator(_with_plain_slopes(float_model)).calibrate_and_quantize(
                lambda: _batches(inputs),
                tf.float32,
                tf.float32,
                allow_float=True,
                activations_type=tf.int16,
                bias_type=tf.int64,
                disable_per_channel_quantization_for_dense_layers=True,
            )
        )
    except (ConverterError, RuntimeError) as error:
        raise InputError(f"the model has no int16 build: {error}") from error


def is_quantized(model: bytes) -> bool:
    tensors = ModelT.InitFromPackedBuf(model).subgraphs[0].tensors
    return any(tensor.quantization and tensor.quantization.scale is not None for tensor in tensors)


def _with_plain_slopes(model: bytes) -> bytes:
    """onnx2tf gives each PReLU's slopes a batch axis. The runtime takes that, and the quantizer does not."""
    edited = ModelT.InitFromPackedBuf(model)
    graph = edited.subgraphs[0]
    prelus = [each for each in graph.operators if opcode_to_name(edited, each.opcodeIndex) == "PRELU"]
    for operator in prelus:
        values, slopes = (graph.tensors[index] for index in operator.inputs)
        if len(slopes.shape) == len(values.shape):
            slopes.shape, slopes.shapeSignature = slopes.shape[1:], None
    return bytes(convert_object_to_bytearray(edited)) if prelus else model


def _batches(inputs: Inputs) -> Iterator[list[NDArray[Any]]]:
    return ([np.ascontiguousarray(sample[None], np.float32)] for sample in inputs)
