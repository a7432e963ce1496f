"""Libraries that may be absent, imported with a message that says how to get them."""

import importlib
from typing import Any

from tracker.errors import InputError


def opencv() -> Any:
    try:
        return importlib.import_module("cv2")
    except ImportError as error:
        raise InputError(
            f"reading images needs OpenCV, which did not load ({error}). On Debian or Ubuntu: "
            "apt-get install libgl1 libglib2.0-0; on Fedora or RHEL: dnf install mesa-libGL glib2"
        ) from error


def optional(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module} ({error}). "
            f'In the folder of motablate\'s source, run: pip install ".[{extra}]"'
        ) from error
