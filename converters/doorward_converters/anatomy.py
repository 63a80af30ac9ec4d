"""What is inside a TFLite model: its operators, where they run, and the error that each adds."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.tools.flatbuffer_utils import convert_object_to_bytearray, opcode_to_name
from numpy.typing import NDArray

from doorward.models.network import load

CASTS = ("QUANTIZE", "DEQUANTIZE")
ARITHMETIC = (
    *("ADD", "SUB", "MUL", "DIV", "MEAN", "SUM", "MAXIMUM", "MINIMUM", "RESHAPE"),
    *("SQUARE", "SQUARED_DIFFERENCE", "POW"),
)
VARIANCE_DEPTH = 6
"""The most operators that lie between a squaring and its square root."""


@dataclass(frozen=True)
class Operators:
    """Counts by operator name."""

    all: dict[str, int]
    in_float: dict[str, int]
    outside_xnnpack: dict[str, int]


@dataclass(frozen=True)
class LayerError:
    """Errors are root-mean-square, as a share of the float tensor's. `added` is over the layer's inputs'."""

    name: str
    operator: str
    error: float
    added: float


@dataclass(frozen=True)
class _Node:
    """One operator in the file, with the indices of its input tensors and of its first output."""

    operator: str
    inputs: list[int]
    output: int

    @property
    def squares(self) -> bool:
        twice = self.operator == "MUL" and len(set(self.inputs)) == 1
        return twice or self.operator in ("SQUARE", "SQUARED_DIFFERENCE", "POW")


def operators(model: bytes) -> Operators:
    nodes, tensors = _nodes(model), schema.ModelT.InitFromPackedBuf(model).subgraphs[0].tensors
    in_float = [
        node
        for node in nodes
        if node.operator not in CASTS and tensors[node.output].type == schema.TensorType.FLOAT32
    ]
    outside = [node for node, delegated in zip(nodes, _delegated(model), strict=True) if not delegated]
    return Operators(_count(nodes), _count(in_float), _count(outside))


def variance_tensors(model: bytes) -> list[str]:
    """The names of the tensors from a squaring to the square root that follows it, as in statistics pooling.

    Squares span too many orders of magnitude for 8 bits.
    """
    nodes, tensors = _nodes(model), schema.ModelT.InitFromPackedBuf(model).subgraphs[0].tensors
    makers = {node.output: node for node in nodes}
    found = layer = [node for node in nodes if node.operator in ("SQRT", "RSQRT")]
    for _ in range(VARIANCE_DEPTH):
        inputs = {tensor for node in layer if not node.squares for tensor in node.inputs}
        layer = [makers[n] for n in inputs if n in makers and makers[n].operator in ARITHMETIC]
        found = found + layer
    return sorted({tensors[node.output].name.decode() for node in found})


def _nodes(model: bytes) -> list[_Node]:
    read = schema.ModelT.InitFromPackedBuf(model)
    return [
        _Node(str(opcode_to_name(read, each.opcodeIndex)), list(map(int, each.inputs)), int(each.outputs[0]))
        for each in read.subgraphs[0].operators
    ]


def _delegated(model: bytes) -> list[bool]:
    """For each operator, whether XNNPACK runs it.

    The interpreter keeps no memory for a tensor that stays inside XNNPACK. So each operator is made to write
    to a tensor of its own, which only a RESHAPE reads: XNNPACK takes that too, and keeps the tensor inside.
    """
    plain = _without_xnnpack(model)  # XNNPACK does not report the shapes of its dynamic tensors
    plain.allocate_tensors()
    shapes = {tensor["index"]: tensor["shape"] for tensor in _run_once(plain).get_tensor_details()}
    marked = schema.ModelT.InitFromPackedBuf(model)
    graph, code = marked.subgraphs[0], schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.RESHAPE
    marked.operatorCodes.append(code)
    originals, graph.operators, own = graph.operators, [], []
    for operator in originals:
        output = int(operator.outputs[0])
        own.append(len(graph.tensors))
        graph.tensors.append(copy(graph.tensors[output]))
        operator.outputs = [own[-1], *operator.outputs[1:]]
        reshape = schema.OperatorT()
        reshape.opcodeIndex, reshape.inputs, reshape.outputs = (
            len(marked.operatorCodes) - 1,
            own[-1:],
            [output],
        )
        reshape.builtinOptionsType = schema.BuiltinOptions.ReshapeOptions
        reshape.builtinOptions = schema.ReshapeOptionsT()
        reshape.builtinOptions.newShape = shapes[output].tolist()
        graph.operators += [operator, reshape]
    interpreter = _run_once(load(bytes(convert_object_to_bytearray(marked))))

    def has_memory(tensor: int) -> bool:
        try:
            interpreter.get_tensor(tensor)
        except ValueError:
            return False
        return True

    return [not has_memory(tensor) for tensor in own]


def _without_xnnpack(model: bytes) -> Interpreter:
    return Interpreter(
        model_content=model,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )


def _run_once(interpreter: Interpreter) -> Interpreter:
    source = interpreter.get_input_details()[0]
    interpreter.set_tensor(source["index"], np.zeros(source["shape"], source["dtype"]))
    interpreter.invoke()
    return interpreter


def layer_errors(float_model: bytes, quantized: bytes, inputs: Sequence[NDArray[Any]]) -> list[LayerError]:
    """Each quantized tensor against the float tensor of its name, in the order of computing."""
    exact, rounded = _Probe(float_model), _Probe(quantized)
    sums: dict[str, NDArray[Any]] = {}
    for sample in inputs:
        wanted, got = exact(sample), rounded(sample)
        for name in wanted.keys() & got.keys():
            if wanted[name].shape == got[name].shape:
                powers = np.array([np.square(got[name] - wanted[name]).sum(), np.square(wanted[name]).sum()])
                sums[name] = sums.get(name, 0) + powers
    errors = {name: float(np.sqrt(noise / (signal or 1))) for name, (noise, signal) in sums.items()}
    layers = []
    for node in exact.nodes:
        if (name := exact.names.get(node.output, "")) in errors:
            before = max(errors.get(exact.names.get(tensor, ""), 0.0) for tensor in node.inputs)
            label = exact.labels[node.output]
            layers.append(LayerError(label, node.operator, errors[name], errors[name] - before))
    return layers


class _Probe:
    """Runs a model and keeps every computed tensor, in real values."""

    def __init__(self, model: bytes) -> None:
        self._interpreter = _without_xnnpack(model)
        self._input = self._interpreter.get_input_details()[0]
        self.nodes = _nodes(model)
        tensors = {tensor["index"]: tensor for tensor in self._interpreter.get_tensor_details()}
        computed = [self._input["index"], *(node.output for node in self.nodes)]
        self._kept = [
            tensors[index] for index in computed if tensors[index]["dtype"] in (np.float32, np.int8)
        ]
        self.labels = {tensor["index"]: _layer(tensor["name"]) for tensor in self._kept}
        # Only the start of a tensor's name is the same in each build.
        seen: Counter[str] = Counter()
        self.names = {}
        for tensor in self._kept:
            stem = tensor["name"].split(";")[0].rstrip("0123456789")
            seen[stem] += 1
            self.names[tensor["index"]] = f"{stem}{seen[stem]}"

    def __call__(self, sample: NDArray[Any]) -> dict[str, NDArray[Any]]:
        interpreter, values = self._interpreter, sample[None].astype(np.float32)
        scale, zero = self._input["quantization"]
        if scale:
            values = np.rint(values / scale + zero).clip(-128, 127).astype(np.int8)
        interpreter.resize_tensor_input(self._input["index"], values.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(self._input["index"], values)
        interpreter.invoke()
        return {
            self.names[tensor["index"]]: (
                interpreter.get_tensor(tensor["index"]).astype(np.float64) - tensor["quantization"][1]
            )
            * (tensor["quantization"][0] or 1)
            for tensor in self._kept
        }


def _layer(tensor: str) -> str:
    """The Keras layers in a tensor's name, which is `model/layer/Op;model/layer/Op;…` once fused."""
    paths = [part.split("/") for part in tensor.split(";")]
    layers = [path[1] for path in paths if len(path) > 2 and not tensor.startswith("wa/")]  # onnx2tf's prefix
    return "+".join(dict.fromkeys(reversed(layers))) or (
        "output" if tensor.startswith("Identity") else tensor
    )


def _count(nodes: list[_Node]) -> dict[str, int]:
    return dict(Counter(node.operator for node in nodes).most_common())
