"""The user's cache."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Where fetched tools, compiled cores and unfinished runs are kept. `HEBBIT_CACHE` moves it."""
    return Path(os.environ.get("HEBBIT_CACHE") or platformdirs.user_cache_dir("hebbit")).absolute()
