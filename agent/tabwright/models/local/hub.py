"""This module downloads from the Hugging Face Hub, with our progress events for its bars."""

import io
import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from tqdm import tqdm

from tabwright.errors import ModelSetupError, UnavailableError
from tabwright.events import Progress
from tabwright.models.base import Notify
from tabwright_common.threads import in_background

_LISTING_SECONDS = 20
_SECONDS_BETWEEN_EVENTS = 0.2


def list_files(repo: str) -> list[str]:
    with _explained(repo):
        details = huggingface_hub.model_info(repo, timeout=_LISTING_SECONDS)
    return sorted(file.rfilename for file in details.siblings or [])


def cached_folder(repo: str) -> Path | None:
    """Tell where an earlier download of this repository lies, if there was one."""
    with _explained(repo):
        config = huggingface_hub.try_to_load_from_cache(repo, "config.json")
    return Path(config).parent if isinstance(config, str) else None


def download(repo: str, file: str, task: str, notify: Notify, folder: Path | None = None) -> Path:
    """Fetch one file into `folder`, or into the Hub's shared cache."""
    bars: list[Any] = []
    cancelled = threading.Event()

    class SilentBar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **{**options, "file": io.StringIO(), "disable": False})
            bars.append(self)

        def display(self, *arguments: Any, **options: Any) -> bool:
            return False

        def update(self, n: float | None = 1) -> None:
            if cancelled.is_set():
                raise CancelledError
            self.n += n or 0

    def fetch() -> str:
        with _explained(repo):
            return huggingface_hub.hf_hub_download(
                repo, file, local_dir=folder, tqdm_class=SilentBar
            )

    # The library reports from threads of its own, where `notify` could not cancel by raising.
    path = in_background(fetch)
    try:
        finished = False
        while not finished:
            finished = bool(wait([path], _SECONDS_BETWEEN_EVENTS).done)
            if bar := max(bars, key=lambda bar: bar.n, default=None):
                notify(Progress(task, bar.n, bar.total or None))
    finally:
        cancelled.set()
    return Path(path.result())


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    except HFValidationError:
        raise ModelSetupError(
            f"{repo} is neither a file, a folder nor a Hugging Face repository (OWNER/NAME)."
        ) from None
    except (OSError, RuntimeError, httpx2.HTTPError) as error:
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
        if status in (401, 403, 404):
            raise ModelSetupError(
                f"{repo} is not a folder, and Hugging Face does not offer it (HTTP {status}). "
                "Check the name; a gated model needs HF_TOKEN."
            ) from None
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None)
        raise UnavailableError(
            f"{repo} could not be downloaded ({cause or type(error).__name__}). Check the network "
            "and free disk space, set HF_ENDPOINT to a mirror, or give a copy as local:FOLDER."
        ) from None
    finally:
        logger.setLevel(level)
