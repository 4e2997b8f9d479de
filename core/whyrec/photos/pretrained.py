"""Finding an encoder's weights: in a folder, in the model hub's cache, or at a fixed revision on the hub."""

from pathlib import Path

# The commits that the built-in datasets' embeddings agree with. A branch could move under a stored dataset.
PINNED_REVISIONS = {
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def resolve_pretrained_name(given: str | Path) -> str:
    """Return a pretrained model's absolute path if `given` is a folder, or else its name."""
    return str(Path(given).resolve()) if Path(given).is_dir() else str(given)


def pinned_revision(repository: str) -> str:
    """Return the revision at which a hub repository is downloaded. After that, the cache holds it fixed."""
    return PINNED_REVISIONS.get(repository, "main")


def cached_weights(repository: str) -> Path | None:
    """Return the file of a hub repository's weights, if the cache has it. The hub is not asked.

    The pinned revision comes first. Any other is the one that embedded this machine's datasets, so it serves.
    """
    from huggingface_hub import try_to_load_from_cache

    for revision in (pinned_revision(repository), "main"):
        for file in _WEIGHTS:
            if isinstance(path := try_to_load_from_cache(repository, file, revision=revision), str):
                return Path(path)
    return None
