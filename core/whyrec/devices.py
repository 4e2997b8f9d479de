"""Choosing between the CPU and a GPU."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from whyrec.errors import SettingError, unknown

DEVICES = ("auto", "cpu", "cuda")
log = logging.getLogger(__name__)


@cache
def gpu_obstacle() -> str:
    """Say why PyTorch cannot use a GPU here, or nothing if it can."""
    import torch

    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA GPU here"
    try:
        # A card counts as available even when this build of PyTorch has no kernels for it.
        (torch.ones(1, device="cuda") + 1).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        problem = f"PyTorch {torch.__version__} cannot run on this GPU ({cause})"
        log.warning("%s, so device 'auto' means the CPU.", problem)
        return problem
    return ""


def resolve_device(device: str, uses_torch: bool = True) -> str:
    """Turn a requested device into "cpu" or "cuda". Work that needs no PyTorch is always on the CPU."""
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    if device == "cuda" and (problem := gpu_obstacle()):
        raise SettingError(f"{problem}. Use device 'auto' or 'cpu'.")
    if device == "cpu" or not uses_torch or gpu_obstacle():
        return "cpu"
    return "cuda"


def synchronise(device: str) -> None:
    """Wait for PyTorch's queued GPU work, so that a timing includes it. The Tsetlin engine waits itself."""
    if device == "cuda" and (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()


@contextmanager
def enough_memory(device: str) -> Iterator[None]:
    """Say what to do when memory runs out. PyTorch and CuPy raise types of their own, with these words."""
    try:
        yield
    except Exception as error:
        if device == "cuda" and "out of memory" in str(error).lower():
            raise SettingError(
                "The GPU ran out of memory. Use device 'cpu', or a smaller batch, catalogue or model."
            ) from error
        if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
            raise SettingError("This machine ran out of memory. Use a smaller catalogue or model.") from error
        raise
