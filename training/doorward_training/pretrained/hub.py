"""Finds a model that is named by its path, or by its address on a Hugging Face hub."""

import os
import re
from pathlib import Path

from doorward.errors import InputError
from doorward_training import cache

SCHEME = "hf://"
_ADDRESS = re.compile(SCHEME + r"(?P<repo_id>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<filename>.+)")


def locate(name: str | Path) -> Path:
    """A local path. A hub's file is downloaded once into the cache; `HF_ENDPOINT` names another hub."""
    if not (name := str(name)).startswith(SCHEME):
        if not os.path.exists(name):  # noqa: PTH110  Path.exists raises for a name that is too long.
            raise InputError(f"{name} does not exist. Give a path, or {SCHEME}OWNER/REPO/FILE")
        return Path(name)
    if not (address := _ADDRESS.fullmatch(name)):
        raise InputError(f"{name} names no file. Write {SCHEME}OWNER/REPO/FILE, or OWNER/REPO@REVISION/FILE")
    from huggingface_hub import hf_hub_download

    try:
        return Path(
            hf_hub_download(
                address["repo_id"],
                address["filename"],
                revision=address["revision"],
                endpoint=os.environ.get("HF_ENDPOINT"),
                cache_dir=cache.folder() / "hub",
            )
        )
    except Exception as error:  # the client lets its HTTP library's own errors through
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"{name} can't be downloaded: {cause} Check the name, set HF_TOKEN if the model is gated, "
            "or download the file and give its path"
        ) from error
