"""This module turns a repository, a folder or a file into a GGUF file that is ready to load."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tabwright.errors import ModelSetupError, UnavailableError
from tabwright.events import Progress
from tabwright.models.base import Notify
from tabwright_common.files import atomic_write, locked

# Part of each cached file's name: raise it when conversion changes.
_CACHE_VERSION = 1
_PUBLISHED_GGUF = {
    "ibm-granite/granite-3.3-2b-instruct": "ibm-granite/granite-3.3-2b-instruct-GGUF",
}
_PREFERRED_FORMATS = ("q8_0", "q6_k", "q5_k_m", "q4_k_m", "q4_0")
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix|-\d{5}-of-\d{5}")
_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def prepare_weights(source: str, cache: Path, notify: Notify) -> Path:
    """Download and convert what is missing. A cached model needs no network."""
    path = Path(os.path.expanduser(source))
    try:
        if path.is_file():
            return path
        if path.is_dir():
            return _from_folder(path, cache, notify)
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) or source.lower().endswith(".gguf"):
            raise ModelSetupError(
                f"There is no file or folder {source}. Give a .gguf file, a model's folder or a "
                "Hugging Face repository (OWNER/NAME)."
            )
        name = source.replace("/", "--")
        return _cached(cache, name, lambda target: _from_hub(source, target, notify), notify)
    except OSError as error:
        raise UnavailableError(
            f"The model {source} could not be prepared ({error}). "
            f"Check that {cache} is writable and has room, or move it with TABWRIGHT_HOME."
        ) from None


def _from_folder(folder: Path, cache: Path, notify: Notify) -> Path:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    if ready := _best_gguf([path.name for path in files]):
        return folder / ready
    if not any(_is_weights(path.name) for path in files):
        raise ModelSetupError(
            f"{folder} holds no .gguf or model.safetensors file. Give the folder that has one."
        )
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    name = "folder-" + hashlib.sha256(ascii((folder.resolve(), state)).encode()).hexdigest()[:16]
    return _cached(
        cache, name, lambda target: _convert(folder, folder.name, target, notify), notify
    )


def _cached(cache: Path, name: str, make: Callable[[Path], None], notify: Notify) -> Path:
    ready = cache / f"{name}.v{_CACHE_VERSION}.gguf"
    if ready.exists():
        return ready
    cache.mkdir(parents=True, exist_ok=True)
    with locked(
        ready, lambda: notify(Progress("Waiting for another process to prepare the model"))
    ):
        if not ready.exists():
            # What a killed process left can be gigabytes, so it has one name and is written over.
            partial = ready.with_suffix(".partial")
            try:
                make(partial)
                with atomic_write(ready) as draft:
                    partial.replace(draft)
            finally:
                partial.unlink(missing_ok=True)
    return ready


def _from_hub(repo: str, target: Path, notify: Notify) -> None:
    from tabwright.models.local import hub

    def take_ready(publisher: str, files: Sequence[str]) -> bool:
        if file := _best_gguf(files):
            folder = target.with_suffix(".download")
            hub.download(publisher, file, f"Downloading {repo}", notify, folder).replace(target)
            shutil.rmtree(folder, ignore_errors=True)
        return file is not None

    notify(Progress(f"Looking up {repo}"))
    # Mirrors often carry the original weights alone.
    with suppress(UnavailableError):
        publisher = _PUBLISHED_GGUF.get(repo)
        if publisher and take_ready(publisher, hub.list_files(publisher)):
            return
    try:
        files = hub.list_files(repo)
    except UnavailableError:
        folder = hub.cached_folder(repo)
        if folder is None or not _is_complete(folder):
            raise
    else:
        if take_ready(repo, files):
            return
        folder = _download_original(repo, files, notify)
    _convert(folder, repo, target, notify)


def _download_original(repo: str, files: Sequence[str], notify: Notify) -> Path:
    from tabwright.models.local import hub
    from tabwright.models.local.convert import read_settings

    shards = [file for file in files if _is_weights(file)]
    if not shards or "config.json" not in files:
        raise ModelSetupError(
            f"{repo} has no single .gguf file and no safetensors weights. Choose one that has."
        )
    for file in _SETTINGS:
        if file in files:
            folder = hub.download(repo, file, f"Looking up {repo}", notify).parent
    with _convertible(repo):
        read_settings(folder)
    for number, file in enumerate(shards, 1):
        part = f" (part {number} of {len(shards)})" if len(shards) > 1 else ""
        hub.download(repo, file, f"Downloading {repo}{part}", notify)
    return folder


def _convert(folder: Path, name: str, target: Path, notify: Notify) -> None:
    from tabwright.models.local.convert import Conversion

    with _convertible(name):
        conversion = Conversion(folder)
    task = f"Converting {name}"
    conversion.write(target, lambda done: notify(Progress(task, done, conversion.size)))


@contextmanager
def _convertible(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError) as error:
        if isinstance(error, FileNotFoundError):
            cause = f"it has no {Path(error.filename).name}"
        else:
            cause = str(error) if isinstance(error, ValueError) else f"odd settings: {error!r}"
        raise ModelSetupError(
            f"{name} cannot be converted: {cause}. Give a .gguf file of it, or a repository "
            "that has one."
        ) from None


def _best_gguf(files: Sequence[str]) -> str | None:
    whole = [
        file for file in files if file.endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(file)
    ]
    preferred = (file for form in _PREFERRED_FORMATS for file in whole if form in file.lower())
    return next(preferred, whole[0] if whole else None)


def _is_weights(file: str) -> bool:
    return re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", file) is not None


def _is_complete(folder: Path) -> bool:
    shards = [path.name for path in folder.iterdir() if _is_weights(path.name)]
    expected = re.search(r"-of-(\d+)", shards[0]) if shards else None
    return len(shards) == (int(expected[1]) if expected else 1)
