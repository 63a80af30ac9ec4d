"""What is inside a TFLite model: its operators, where they run, and the error that each adds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

CASTS = ("QUANTIZE", "DEQUANTIZE")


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


def operators(model: bytes) -> Operators:
    interpreter = Interpreter(model_content=model, num_threads=1)
    interpreter.allocate_tensors()
    types = {tensor["index"]: tensor["dtype"] for tensor in interpreter.get_tensor_details()}
    nodes = interpreter._get_ops_details()
    own = [node for node in nodes if node["op_name"] != "DELEGATE"]
    makers = {int(tensor): node for node in own for tensor in node["outputs"]}
    delegated = set()
    # A delegate node stands for all the operators between its inputs and its outputs.
    for delegate in (node for node in nodes if node["op_name"] == "DELEGATE"):
        pending = list(delegate["outputs"])
        while pending:
            tensor = int(pending.pop())
            if (
                tensor not in delegate["inputs"]
                and tensor in makers
                and makers[tensor]["index"] not in delegated
            ):
                delegated.add(makers[tensor]["index"])
                pending.extend(makers[tensor]["inputs"])
    in_float = [
        node for node in own if node["op_name"] not in CASTS and types.get(node["outputs"][0]) == np.float32
    ]
    return Operators(_count(own), _count(in_float), _count([n for n in own if n["index"] not in delegated]))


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
        if (name := exact.names.get(node["outputs"][0], "")) in errors:
            before = max(errors.get(exact.names.get(tensor, ""), 0.0) for tensor in node["inputs"])
            label = exact.labels[node["outputs"][0]]
            layers.append(LayerError(label, node["op_name"], errors[name], errors[name] - before))
    return layers


class _Probe:
    """Runs a model and keeps every computed tensor, in real values."""

    def __init__(self, model: bytes) -> None:
        self._interpreter = Interpreter(
            model_content=model,
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            experimental_preserve_all_tensors=True,
        )
        self._input = self._interpreter.get_input_details()[0]
        self.nodes = self._interpreter._get_ops_details()
        tensors = {tensor["index"]: tensor for tensor in self._interpreter.get_tensor_details()}
        computed = [self._input["index"], *(node["outputs"][0] for node in self.nodes)]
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
    layers = [path[1] for path in paths if len(path) > 2]
    return "+".join(dict.fromkeys(reversed(layers))) or (
        "output" if tensor.startswith("Identity") else tensor
    )


def _count(nodes: list[dict[str, Any]]) -> dict[str, int]:
    return dict(Counter(node["op_name"] for node in nodes).most_common())
