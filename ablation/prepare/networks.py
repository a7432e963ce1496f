"""Running a neural network on batches: a torch module, a TorchScript file or an ONNX file."""

import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ablation.prepare.footage import hash_files
from ablation.prepare.libraries import optional
from ablation.prepare.streams import ahead, batched
from tracker.boxes import Array
from tracker.errors import InputError

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
MAX_SIDE = 8192
FILE_SUFFIXES = {".onnx", ".pt", ".pth", ".tar", ".ts", ".torchscript", ".jit"}

Size = tuple[int, int]  # height, width, as networks are described


@dataclass(eq=False)
class Network:
    name: str
    hash: str  # of the weights
    device: str
    forward: Callable[[Array], Any]  # float32 (n, 3, height, width) to n results
    size: Size | None = None  # where the file fixes it
    seconds: float = field(default=0.0, init=False)  # spent in `forward`

    def __call__(self, batch: Array) -> Any:
        start = time.perf_counter()
        try:
            results = self.forward(batch)
        except Exception as error:  # Each runtime has error classes of its own.
            reason = str(error).strip().rpartition("\n")[2]
            raise InputError(
                f"{self.name} failed on an input of shape {batch.shape}: {reason}. "
                "Do --size and --batch suit it?"
            ) from error
        self.seconds += time.perf_counter() - start
        if len(results) != len(batch):
            raise InputError(
                f"{self.name} gave {len(results)} results for {len(batch)} images; try --batch 1"
            )
        if not all(np.isfinite(each).all() for each in results):
            raise InputError(f"{self.name} gave values that are not finite; export it in float32")
        return results

    def run(self, inputs: Iterable[Array], batch: int) -> Iterator[Array]:
        """A result for each (height, width, 3) input. The next batch is read meanwhile."""
        for stacked in ahead(map(np.stack, batched(inputs, batch))):
            yield from self(stacked.transpose(0, 3, 1, 2))


def standardise(rgb: Array, mean: Any = IMAGENET_MEAN, std: Any = IMAGENET_STD) -> Array:
    """(rgb / 255 − mean) / std of an 8-bit picture."""
    scale = 1 / (255 * np.array(std, np.float32))
    shift = -np.array(mean, np.float32) / np.array(std, np.float32)
    # Whole rows at a time: NumPy is slow along an axis of length 3.
    height, width = rgb.shape[:2]
    rows = rgb.reshape(height, -1) * np.tile(scale, width) + np.tile(shift, width)
    return np.reshape(rows, rgb.shape)


def is_file(model: str) -> bool:
    """Whether `model` means a file, as opposed to a name on the hub or a saved hub folder."""
    return Path(model).is_file() or Path(model).suffix.lower() in FILE_SUFFIXES


def torch_device(torch: Any, asked: str | None) -> str:
    found = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
    try:
        return str(torch.empty(0, device=asked or found).device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {asked!r} cannot be used: {first_line(error)}") from error


def load_file(path: Path, device: str | None) -> Network:
    if not path.is_file():
        raise InputError(f"{path}: no such model file")
    return (_onnx if path.suffix.lower() == ".onnx" else _torchscript)(path, device)


def _onnx(path: Path, device: str | None) -> Network:
    runtime = optional("onnxruntime", "onnx", "an ONNX model")
    has_cuda = "CUDAExecutionProvider" in runtime.get_available_providers()
    kind, _, index = (device or ("cuda" if has_cuda else "cpu")).partition(":")
    providers: list[Any] = ["CPUExecutionProvider"]
    if kind == "cuda" and has_cuda:
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": index or "0"}))
    elif kind != "cpu":
        raise InputError(f"ONNX models run on cpu, or on cuda with onnxruntime-gpu; not {device!r}")
    try:
        session = runtime.InferenceSession(path, providers=providers)
    except Exception as error:
        raise InputError(f"{path} is not an ONNX model that loads: {first_line(error)}") from error
    port, *others = session.get_inputs()
    if others or len(port.shape) != 4:
        raise InputError(f"{path}: expected one input, of shape (batch, 3, height, width)")
    fixed_batch, _, height, width = (n if isinstance(n, int) else 0 for n in port.shape)
    dtype = np.float16 if port.type == "tensor(float16)" else np.float32

    def forward(batch: Array) -> Array:
        step = fixed_batch or len(batch)
        padded = np.zeros((-(-len(batch) // step) * step, *batch.shape[1:]), dtype)
        padded[: len(batch)] = batch
        parts = np.split(padded, len(padded) // step)
        outputs = [session.run(None, {port.name: part})[0] for part in parts]
        return np.concatenate(outputs, dtype=np.float32)[: len(batch) - len(padded) or None]

    used = "cuda" if "CUDAExecutionProvider" in session.get_providers() else "cpu"
    size = (height, width) if height and width else None
    return Network(path.name, hash_files([path]), used, forward, size)


def _torchscript(path: Path, device: str | None) -> Network:
    torch = optional("torch", "torch", "a TorchScript model")
    device = torch_device(torch, device)
    try:
        with warnings.catch_warnings(action="ignore"):  # Deprecated, but what exporters write.
            module = torch.jit.load(path, map_location=device).eval()
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{path} is not a TorchScript model. A training checkpoint holds only weights: "
            "export it to ONNX or TorchScript first, as docs/survey-tables.md shows"
        ) from error
    dtype = next((each.dtype for each in module.parameters()), torch.float32)

    def forward(batch: Array) -> Any:
        with torch.inference_mode():
            output = module(torch.from_numpy(batch).to(device, dtype).contiguous())
        return (output if torch.is_tensor(output) else output[0]).float().cpu().numpy()

    return Network(path.name, hash_files([path]), device, forward)


def parse_size(text: str | None) -> Size | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d+)\s*[xX×,]\s*(\d+)\s*", text)
    if not match or not all(0 < int(side) <= MAX_SIDE for side in match.groups()):
        raise InputError(
            f"--size is {text!r}; expected height x width up to {MAX_SIDE}, as 384x128"
        )
    return int(match[1]), int(match[2])


def input_size(network: Network, asked: Size | None, default: Size) -> Size:
    if asked and network.size and asked != network.size:
        raise InputError(f"{network.name} takes only --size {network.size[0]}x{network.size[1]}")
    return asked or network.size or default


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
