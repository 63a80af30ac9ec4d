"""Made-up people in numbers, and small ONNX networks, for converting."""

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from skimage import data

PORTRAIT = cv2.cvtColor(data.astronaut()[20:220, 125:325], cv2.COLOR_RGB2GRAY)


def photo(person, take):
    """One real portrait, with freckles of the person's own."""
    freckles = cv2.resize(np.random.default_rng(person).normal(0, 20, (36, 36)), (200, 200))
    noise = np.random.default_rng([person, take]).normal(0, 2, PORTRAIT.shape)
    return (PORTRAIT * (0.8 + 0.05 * take) + freckles + noise).clip(0, 255).astype(np.uint8)


def onnx_file(path, shape, *steps, outputs=()):
    """A chain of operators. Each step is the operator's name, its attributes, and its constant inputs."""
    nodes, constants, last = [], [], "input"
    for n, (operator, attributes, *values) in enumerate(steps):
        names = [f"constant{n}_{k}" for k in range(len(values))]
        constants += map(numpy_helper.from_array, values, names)
        nodes.append(helper.make_node(operator, [last, *names], [last := f"step{n}"], **attributes))
    ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (last, *outputs)]
    start = helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)
    graph = helper.make_graph(nodes, "made up", [start], ends, constants)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path
