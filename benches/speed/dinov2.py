"""DINOv2-small as a graph for ONNX Runtime, built from the published weights."""

import logging
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from PIL import Image
from safetensors.numpy import load_file

PATCH = 14
DIMS = 384
HEADS = 6
LAYERS = 12
# The side of the grid of position embeddings.
SIDE = 37


class Graph:
    def __init__(self) -> None:
        self.weights = load_file(hf_hub_download("facebook/dinov2-small", "model.safetensors"))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def named(self, value: str | np.ndarray) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def add(self, kind: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [self.named(value) for value in inputs], [output], **attributes))
        return output

    def linear(self, tokens: str, name: str, gain: np.ndarray | float = 1.0) -> str:
        bias = self.weights[f"{name}.bias"]
        matrix = self.weights[f"{name}.weight"].reshape(len(bias), -1).T
        return self.add("Add", self.add("MatMul", tokens, matrix * gain), bias * gain)

    def norm(self, tokens: str, name: str) -> str:
        gain = self.weights[f"{name}.weight"]
        return self.add("LayerNormalization", tokens, gain, self.weights[f"{name}.bias"], epsilon=1e-6)

    def attention(self, tokens: str, name: str) -> str:
        def by_head(part: str, order: list[int], gain: float = 1.0) -> str:
            values = self.linear(tokens, f"{name}.{part}", gain)
            return self.add("Transpose", self.add("Reshape", values, np.array([-1, HEADS, DIMS // HEADS])), perm=order)

        scores = self.add("MatMul", by_head("query", [1, 0, 2], (DIMS // HEADS) ** -0.5), by_head("key", [1, 2, 0]))
        mixed = self.add("MatMul", self.add("Softmax", scores), by_head("value", [1, 0, 2]))
        return self.add("Reshape", self.add("Transpose", mixed, perm=[1, 0, 2]), np.array([-1, DIMS]))

    def layer(self, tokens: str, name: str) -> str:
        scales = [self.weights[f"{name}.layer_scale{half}.lambda1"] for half in (1, 2)]
        mixed = self.attention(self.norm(tokens, f"{name}.norm1"), f"{name}.attention.attention")
        tokens = self.add("Add", tokens, self.linear(mixed, f"{name}.attention.output.dense", scales[0]))
        hidden = self.add("Gelu", self.linear(self.norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.add("Add", tokens, self.linear(hidden, f"{name}.mlp.fc2", scales[1]))

    def model(self, cols: int, rows: int) -> onnx.ModelProto:
        """From `patches` to the last layer's tokens, with the class token first."""
        positions = self.weights["embeddings.position_embeddings"][0]
        grid = positions[1:].reshape(1, SIDE, SIDE, DIMS).transpose(0, 3, 1, 2)
        resized = self.add("Resize", grid, "", "", np.array([1, DIMS, rows, cols]), mode="cubic")
        flat = self.add("Transpose", self.add("Reshape", resized, np.array([DIMS, -1])))
        tokens = self.add("Add", self.linear("patches", "embeddings.patch_embeddings.projection"), flat)
        tokens = self.add("Concat", self.weights["embeddings.cls_token"][0] + positions[:1], tokens, axis=0)
        for index in range(LAYERS):
            tokens = self.layer(tokens, f"encoder.layer.{index}")
        floats = onnx.TensorProto.FLOAT
        source = helper.make_tensor_value_info("patches", floats, [cols * rows, 3 * PATCH * PATCH])
        result = helper.make_tensor_value_info(self.norm(tokens, "layernorm"), floats, [cols * rows + 1, DIMS])
        graph = helper.make_graph(self.nodes, "dinov2", [source], [result], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def patches_of(rgb: np.ndarray) -> np.ndarray:
    values = (rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    squares = values.reshape(len(rgb) // PATCH, PATCH, -1, PATCH, 3).transpose(0, 2, 4, 1, 3)
    return squares.reshape(-1, 3 * PATCH * PATCH).astype(np.float32)


def float_tokens(rgb: np.ndarray) -> np.ndarray:
    model = Graph().model(rgb.shape[1] // PATCH, rgb.shape[0] // PATCH)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"patches": patches_of(rgb)})[0][1:]


def prepare(photo: str, folder: str) -> float:
    """Writes both graphs, the photo's patches and its float tokens. Returns the faster graph's seconds."""
    logging.disable(logging.WARNING)
    work = Path(folder)
    rgb = np.array(Image.open(photo))
    patches = patches_of(rgb)
    patches.tofile(work / "patches")
    float_tokens(rgb).tofile(work / "tokens")
    onnx.save(Graph().model(rgb.shape[1] // PATCH, rgb.shape[0] // PATCH), work / "float.onnx")
    quantize_dynamic(work / "float.onnx", work / "int8.onnx", per_channel=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    times = []
    for name in ("float.onnx", "int8.onnx"):
        session = onnxruntime.InferenceSession(work / name, options)
        for _ in range(5):
            start = time.perf_counter()
            session.run(None, {"patches": patches})
            times.append(time.perf_counter() - start)
    return min(times)
