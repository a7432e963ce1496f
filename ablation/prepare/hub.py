"""Models from the Hugging Face hub, or from a folder saved in its layout.

ResNets that were saved by timm, alone or inside DETR, load into the equal network of
`transformers`. That spares timm and torchvision, which must match the installed torch exactly.
"""

import inspect
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ablation.prepare.footage import hash_files
from ablation.prepare.libraries import optional
from ablation.prepare.networks import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    Network,
    first_line,
    torch_device,
)
from tracker.boxes import Array
from tracker.errors import InputError

RESNETS = {
    "resnet18": ("basic", [2, 2, 2, 2]),
    "resnet34": ("basic", [3, 4, 6, 3]),
    "resnet50": ("bottleneck", [3, 4, 6, 3]),
    "resnet101": ("bottleneck", [3, 4, 23, 3]),
    "resnet152": ("bottleneck", [3, 8, 36, 3]),
}


@dataclass(frozen=True)
class Saved:
    """A model's files on this machine, and the libraries that read them."""

    name: str
    folder: Path
    torch: Any
    transformers: Any

    def json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}

    def load(self, loader: Any, device: str, **options: Any) -> Any:
        try:
            model, report = loader.from_pretrained(
                self.folder, dtype=self.torch.float32, output_loading_info=True,
                use_safetensors=True, trust_remote_code=False, **options,
            )  # fmt: skip
        except (OSError, ValueError, ImportError) as error:
            raise InputError(f"{self.name} cannot be used here: {first_line(error)}") from error
        # Whatever the file lacks is random. Classifiers lack the pooler, which we can do without.
        missing = sorted(key for key in report["missing_keys"] if "num_batches_tracked" not in key)
        if missing and all(key.startswith("pooler.") for key in missing):
            model.pooler = None
        elif missing:
            raise InputError(f"{self.name} has no weights for {missing[0]}; is it the right kind?")
        return model.eval().to(device)

    def hash(self) -> str:
        names = sorted(self.folder.glob("*config.json")) + sorted(self.folder.glob("*.safetensors"))
        return hash_files(names)


def download(name: str) -> Saved:
    torch, transformers, hub = (
        optional(module, "models", "a model from the hub")
        for module in ("torch", "transformers", "huggingface_hub")
    )
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Path(name)
    if not folder.is_dir():
        try:
            files = ["*config.json", "model*.safetensors", "model.safetensors.index.json"]
            folder = Path(hub.snapshot_download(name, allow_patterns=files))
        except Exception as error:  # Name, network and permission each fail in their own way.
            raise InputError(
                f"{name} is no folder here, and the hub did not give it: {first_line(error)}"
            ) from error
    return Saved(name, folder, torch, transformers)


def _resnet_options(transformers: Any, architecture: str, prefix: str = "") -> tuple[Any, Any]:
    """The configuration equal to a timm ResNet, and the renaming of its weights."""
    kind, depths = RESNETS[architecture]
    widths = [(256 if kind == "bottleneck" else 64) << stage for stage in range(4)]
    config = transformers.ResNetConfig(layer_type=kind, depths=depths, hidden_sizes=widths)
    names = {"conv1": "embedder.embedder.convolution", "bn1": "embedder.embedder.normalization"}
    for stage, depth in enumerate(depths):
        for block in range(depth):
            old, new = f"layer{stage + 1}.{block}", f"encoder.stages.{stage}.layers.{block}"
            for i, (short, part) in enumerate([("conv", "convolution"), ("bn", "normalization")]):
                names[f"{old}.downsample.{i}"] = f"{new}.shortcut.{part}"
                names |= {f"{old}.{short}{n + 1}": f"{new}.layer.{n}.{part}" for n in range(3)}
    return config, {f"^{prefix}{old}\\.": f"{prefix}{new}." for old, new in names.items()}


def load_backbone(name: str, device: str | None) -> tuple[Network, Any, Any]:
    """A network that gives one vector for each image, with the mean and deviation of its input."""
    saved = download(name)
    torch, transformers = saved.torch, saved.transformers
    device = torch_device(torch, device)
    described = saved.json("config.json")
    if described.get("architecture") in RESNETS:
        config, renaming = _resnet_options(transformers, described["architecture"])
        model = saved.load(transformers.ResNetModel, device, config=config, key_mapping=renaming)
    else:
        model = saved.load(transformers.AutoModel, device)
    model = getattr(model, "vision_model", model)
    accepted = inspect.signature(model.forward).parameters
    if "pixel_values" not in accepted:
        raise InputError(f"{name} is not a model of images")
    options = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in accepted else {}

    def forward(batch: Array) -> Any:
        with torch.inference_mode():
            output = model(pixel_values=torch.from_numpy(batch).to(device), **options)
        pooled = getattr(output, "pooler_output", None)
        vectors = output.last_hidden_state[:, 0] if pooled is None else pooled
        return vectors.flatten(1).cpu().numpy()

    timm, own = described.get("pretrained_cfg", {}), saved.json("preprocessor_config.json")
    mean = own.get("image_mean") or timm.get("mean") or IMAGENET_MEAN
    std = own.get("image_std") or timm.get("std") or IMAGENET_STD
    return Network(name, saved.hash(), device, forward), mean, std


def load_detector(name: str, device: str | None) -> tuple[Network, Any, dict[int, str]]:
    """A network that gives rows (x1, y1, x2, y2, score, class), the corners as shares of the
    image; with its own preprocessor and the names of its classes."""
    saved = download(name)
    torch, transformers = saved.torch, saved.transformers
    device = torch_device(torch, device)
    described, options = saved.json("config.json"), {}
    if (
        described.get("model_type") == "detr"
        and described.get("backbone") in RESNETS
        and described.get("use_timm_backbone", True)
        and not described.get("dilation")
    ):
        prefix = "model.backbone.conv_encoder.model."
        backbone, renaming = _resnet_options(transformers, described.pop("backbone"), prefix)
        backbone.out_features = ["stage4"]
        config = transformers.DetrConfig(**described | {"backbone_config": backbone})
        options = {"config": config, "key_mapping": renaming}
    model = saved.load(transformers.AutoModelForObjectDetection, device, **options)
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(
            saved.folder, trust_remote_code=False
        )
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"{name} has no preprocessor that loads: {first_line(error)}") from error

    def forward(batch: Array) -> list[Array]:
        with torch.inference_mode():
            output = model(pixel_values=torch.from_numpy(batch).to(device))
        found = processor.post_process_object_detection(output, 0.0, [(1, 1)] * len(batch))
        tables = [torch.column_stack([x["boxes"], x["scores"], x["labels"]]) for x in found]
        return [table.cpu().numpy() for table in tables]

    return Network(name, saved.hash(), device, forward), processor, model.config.id2label
