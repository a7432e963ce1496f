"""Models with the inputs and outputs of YOLOX and FastReID, and results known by hand."""

import warnings

import numpy as np
import onnx

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
SEES = {8: [1, -1, 0], 16: [-1, 1, 0], 32: [0, -1, 1]}  # Red, green and blue cells, in RGB.


def head(stride, class_scores, raw_pixels):
    """A 1×1 convolution: a box of 2 × 3 cells, off centre, as sure as the cell has its colour."""
    colour = np.array(SEES[stride], float)
    weight = np.zeros((5 + len(class_scores), 3, 1, 1), np.float32)
    weight[4, :, 0, 0] = colour[::-1] / 255 if raw_pixels else colour * STD
    objectness = 0 if raw_pixels else colour @ MEAN
    return weight, np.float32([0.25, 0.5, np.log(2), np.log(3), objectness, *class_scores])


def yolox(path, class_scores=(0.9,), raw_pixels=False, batch="N"):
    """For inputs of 64 × 96."""
    heads = {stride: head(stride, class_scores, raw_pixels) for stride in SEES}
    if path.suffix != ".onnx":
        import torch
        from torch.nn import functional

        def forward(images):
            maps = [
                functional.conv2d(functional.avg_pool2d(images, s), *map(torch.tensor, layer))
                for s, layer in heads.items()
            ]
            return torch.cat([each.flatten(2) for each in maps], 2).permute(0, 2, 1)

        return _trace(path, forward, (2, 3, 64, 96))
    body = "".join(
        f"p{s} = AveragePool<kernel_shape=[{s},{s}], strides=[{s},{s}]>(images)\n"
        f"c{s} = Conv(p{s}, w{s}, b{s})\nr{s} = Reshape(c{s}, flat)\n"
        for s in heads
    )
    body += "rows = Concat<axis=2>(r8, r16, r32)\noutput = Transpose<perm=[0,2,1]>(rows)"
    arrays = {f"{k}{s}": a for s, layer in heads.items() for k, a in zip("wb", layer, strict=True)}
    return _onnx(path, f"{batch},3,64,96", "?,?,?", body, arrays | {"flat": np.int64([0, 0, -1])})


def fastreid(path, batch="N"):
    """The crop's mean colour, less 100: wrong unless the input is RGB from 0 to 255."""
    if path.suffix != ".onnx":
        area = 384 * 128
        return _trace(path, lambda images: images.sum((2, 3)) / area - 100, (2, 3, 384, 128))
    body = "m = GlobalAveragePool(images)\nf = Flatten(m)\noutput = Sub(f, hundred)"
    return _onnx(path, f"{batch},3,384,128", "?,?", body, {"hundred": np.float32([100])})


def _onnx(path, shape, output_shape, body, arrays):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 13]>\n'
        f"tiny (float[{shape}] images) => (float[{output_shape}] output) {{\n{body}\n}}"
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, k) for k, a in arrays.items())
    onnx.save(model, path)
    return path


def _trace(path, function, shape):
    import torch

    module = type("Tiny", (torch.nn.Module,), {"forward": lambda _, images: function(images)})
    with warnings.catch_warnings(action="ignore"):
        torch.jit.trace(module(), torch.zeros(shape)).save(path)
    return path
