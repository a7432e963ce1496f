"""What made each prepared file, so that a stale one is noticed and nobody's own is overwritten."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ablation.data.mot_text import Rows
from ablation.data.provenance import read_sidecar, write_sidecar
from ablation.prepare.footage import hash_files
from tracker.errors import InputError

SOURCE = "motablate prepare"
GENERAL_MODELS = ("facebook/detr-resnet-50", "timm/resnet18.a1_in1k")  # COCO and ImageNet only

State = Literal["missing", "current", "stale", "other"]


@dataclass(frozen=True)
class Record:
    file: Path
    model: str
    recipe: dict[str, Any]  # the hash of the weights, and each setting that moves the output
    inputs: dict[str, str]  # hashes of the footage and the boxes

    @property
    def key(self) -> Any:
        """All that the file's content depends on, as it reads back from JSON."""
        return json.loads(json.dumps([self.recipe, self.inputs]))

    def state(self) -> State:
        """`stale` is ours from inputs that have changed; `other` was made or edited otherwise."""
        if not self.file.exists():
            return "missing"
        stored = read_sidecar(self.file)
        if stored.get("recipe") != self.key[0] or stored.get("sha256") != hash_files([self.file]):
            return "other"
        return "current" if stored.get("inputs") == self.inputs else "stale"

    def write(self, **more: object) -> None:
        write_sidecar(
            self.file, SOURCE, self.model, {} if self.model in GENERAL_MODELS else None,
            recipe=self.recipe, inputs=self.inputs, sha256=hash_files([self.file]), **more,
        )  # fmt: skip


def boxes_hash(rows: Rows) -> str:
    """Of the frames and boxes in their stored order, which is all that embeddings depend on."""
    return hashlib.sha256(np.column_stack([rows.frames, rows.xywh]).tobytes()).hexdigest()


def require_fresh(embeddings: Path, det_file: Path, rows: Rows) -> None:
    """Refuse embeddings that were computed for other boxes than the file now holds."""
    inputs = read_sidecar(embeddings).get("inputs")
    if isinstance(inputs, dict) and inputs.get("boxes") not in (None, boxes_hash(rows)):
        raise InputError(
            f"{embeddings} is stale: {det_file} has changed since it was computed. Run `motablate "
            f"prepare embeddings --det {embeddings.stem}` again, or delete it"
        )
