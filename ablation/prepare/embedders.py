"""Embedders: the crop of a box goes in, a vector of unit length comes out."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ablation.prepare import hub
from ablation.prepare.footage import Footage
from ablation.prepare.libraries import opencv
from ablation.prepare.networks import Network, Size, input_size, is_file, load_file, standardise
from tracker.boxes import Array

FASTREID_SIZE = (384, 128)
BACKBONE_SIZE = (224, 112)  # a standing person; whole patches of 14 and of 16 pixels


@dataclass(frozen=True, eq=False)
class Embedder:
    network: Network
    size: Size
    normalise: Callable[[Array], Array]  # of an 8-bit RGB crop

    @functools.cached_property
    def width(self) -> int:
        return int(self.network(np.zeros((1, 3, *self.size), np.float32)).size)

    def embed(self, footage: Footage, frames: Array, crops: Array, batch: int) -> Iterator[Array]:
        """A vector for each crop. `frames` count from 0 and ascend; no crop is empty."""
        for vector in self.network.run(self._inputs(footage, frames, crops), batch):
            yield (vector.ravel() / (np.linalg.norm(vector) or 1)).astype(np.float32)

    def _inputs(self, footage: Footage, frames: Array, crops: Array) -> Iterator[Array]:
        cv2 = opencv()
        needed, starts = np.unique(frames, return_index=True)
        for picture, boxes in zip(footage.read(needed), np.split(crops, starts)[1:], strict=True):
            for x1, y1, x2, y2 in boxes:
                crop = cv2.resize(picture[y1:y2, x1:x2], self.size[::-1])
                yield self.normalise(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB))


def clip_to_pixels(xywh: Array, image_size: tuple[int, int]) -> Array:
    """The whole pixels (x1, y1, x2, y2) of each box that lie in the image; there may be none."""
    corners = np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])
    return np.asarray(np.clip(corners, 0, image_size * 2), np.int64)


def load_embedder(model: str, size: Size | None, normalise: bool, device: str | None) -> Embedder:
    """A file gets FastReID's input, RGB from 0 to 255, unless `normalise` asks for ImageNet's."""
    if is_file(model):
        network = load_file(Path(model), device)
        scaling = standardise if normalise else lambda rgb: rgb.astype(np.float32)
        return Embedder(network, input_size(network, size, FASTREID_SIZE), scaling)
    network, mean, std = hub.load_backbone(model, device)
    return Embedder(network, size or BACKBONE_SIZE, lambda rgb: standardise(rgb, mean, std))
