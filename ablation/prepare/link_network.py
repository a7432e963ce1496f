"""AFLink's network in torch, for training. `tracker.postprocess.aflink` runs the result."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn

from tracker.boxes import Array
from tracker.postprocess.aflink import BLOCKS, BRANCHES, KERNEL

Layers = dict[str, tuple[Any, Any]]
"""Each layer's weight and bias, as the NumPy network takes them."""


class Branch(nn.Module):  # type: ignore[misc]
    """Convolves each of the three columns over time, then across them, and averages."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        widths = [1, *(channels << block for block in range(BLOCKS))]
        self.blocks = nn.ModuleList(
            nn.Conv2d(before, after, (1, KERNEL), bias=False) for before, after in pairwise(widths)
        )
        # Each column has its own statistics, so a norm's channel is a (channel, column).
        self.norms = nn.ModuleList(nn.BatchNorm1d(3 * width) for width in widths[1:])
        self.fusion = nn.Conv2d(widths[-1], widths[-1], (3, 1), bias=False)
        self.fusion_norm = nn.BatchNorm2d(widths[-1])

    def forward(self, points: Any) -> Any:
        x = points.transpose(1, 2)[:, None]  # (pairs, channels, columns, time)
        for block, norm in zip(self.blocks, self.norms, strict=True):
            x = norm(block(x).flatten(1, 2)).unflatten(1, (-1, 3)).relu()
        return self.fusion_norm(self.fusion(x)).relu().mean((2, 3))

    def layers(self) -> Layers:
        found: Layers = {}
        for k, (block, norm) in enumerate(zip(self.blocks, self.norms, strict=True)):
            scale, shift = (each.view(-1, 3).T[:, None] for each in _affine(norm))
            found[str(k)] = _matrix(block) * scale, shift
        scale, shift = _affine(self.fusion_norm)
        return found | {"fusion": (_matrix(self.fusion) * scale, shift)}


class LinkNetwork(nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int) -> None:
        super().__init__()
        features = channels << (BLOCKS - 1)
        self.branches = nn.ModuleList(Branch(channels) for _ in BRANCHES)
        self.hidden = nn.Linear(2 * features, features // 2)
        self.output = nn.Linear(features // 2, 2)

    def forward(self, pairs: Any) -> Any:
        features = [branch(pairs[:, side]) for side, branch in enumerate(self.branches)]
        return self.output(self.hidden(torch.cat(features, 1)).relu())

    def folded(self) -> dict[str, Array]:
        """Its weights, with each batch norm folded into the layer before."""
        linear = {"hidden": self.hidden, "output": self.output}
        layers: Layers = {name: (layer.weight.T, layer.bias) for name, layer in linear.items()}
        for name, branch in zip(BRANCHES, self.branches, strict=True):
            layers |= {f"{name}.{key}": layer for key, layer in branch.layers().items()}
        return {
            f"{name}.{kind}": tensor.detach().numpy().copy()
            for name, layer in layers.items()
            for kind, tensor in zip(("weight", "bias"), layer, strict=True)
        }


def _matrix(convolution: Any) -> Any:
    """(kernel positions × in, out)"""
    return convolution.weight.permute(2, 3, 1, 0).flatten(0, 2)


def _affine(norm: Any) -> tuple[Any, Any]:
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - norm.running_mean * scale
