"""This registry turns the name of a model into a `Model`."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tabwright.errors import InputError, ModelSetupError, TabwrightError
from tabwright.models.base import Model
from tabwright_common.plugins import Registry

DEFAULT_ANTHROPIC = "anthropic:claude-sonnet-5-6"
DEFAULT_OPENAI = "openai:gpt-6.2-sol"
DEFAULT_LOCAL = "local:ibm-granite/granite-3.3-2b-instruct"

_VARIABLE_PREFIXES = ("ANTHROPIC_", "OPENAI_", "OLLAMA_", "TABWRIGHT_PRICE", "TABWRIGHT_LOCAL_")

PROVIDERS: Registry[Callable[[str, Path], Model]] = Registry(
    "tabwright.models",
    {name: f"{__name__}:{name}" for name in ("anthropic", "openai", "ollama", "local")},
    callable,
)
_opened: dict[object, Model] = {}
_opening = threading.Lock()


def open_model(spec: str | Model | None, *, home: Path) -> Model:
    """Give the model that `spec` names, or with None the one that the keys suggest.

    Equal calls share one instance, and with it connections, weights and rate-limit pauses.
    """
    if isinstance(spec, Model):
        return spec
    variables = _variables()
    spec = _default_spec(variables) if spec is None else DEFAULT_LOCAL if spec == "local" else spec
    provider, _, model_id = (part.strip() for part in spec.partition(":"))
    create = PROVIDERS.get(provider.lower())
    if create is None or not model_id or not model_id.isprintable():
        shown = "An API key" if spec.startswith("sk-") else repr(spec)
        others = "".join(f"{name}:NAME, " for name in PROVIDERS.plugins())
        raise InputError(
            PROVIDERS.skipped.get(provider)
            or f"{shown} does not name a model. Write anthropic:ID, openai:ID, ollama:NAME, "
            f"{others}or local:REPO_OR_FOLDER, such as {DEFAULT_ANTHROPIC}."
        )
    identity = (create, model_id, home, frozenset(variables.items()))
    with _opening:
        if identity not in _opened:
            with blamed_on(spec):
                if not isinstance(model := create(model_id, home), Model):
                    raise TypeError("its plugin gave no tabwright.Model")
            _opened[identity] = model
        return _opened[identity]


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """A model may be someone else's code, whose faults must not look like ours."""
    try:
        yield
    except TabwrightError:
        raise
    except Exception as error:
        fault = f"{type(error).__name__}: {error!s:.200}"
        raise ModelSetupError(f"The model {name} failed ({fault}). Choose another.") from error


def _variables() -> dict[str, str]:
    names = (name for name in os.environ if name.startswith(_VARIABLE_PREFIXES))
    return {name: value for name in names if (value := os.environ.get(name, "").strip())}


def _default_spec(variables: Mapping[str, str]) -> str:
    if "ANTHROPIC_API_KEY" in variables or "ANTHROPIC_AUTH_TOKEN" in variables:
        return DEFAULT_ANTHROPIC
    return DEFAULT_OPENAI if "OPENAI_API_KEY" in variables else DEFAULT_LOCAL


def anthropic(model_id: str, home: Path) -> Model:
    from tabwright.models.anthropic_api import AnthropicModel

    return AnthropicModel(model_id, _variables())


def openai(model_id: str, home: Path) -> Model:
    from tabwright.models.ollama_api import OllamaModel, ollama_behind
    from tabwright.models.openai_api import OpenAIModel

    # Ollama's OpenAI-style endpoint cannot be asked for a larger context.
    if host := ollama_behind(_variables().get("OPENAI_BASE_URL", "")):
        return OllamaModel(model_id, _variables() | {"OLLAMA_HOST": host})
    return OpenAIModel(model_id, _variables())


def ollama(model_id: str, home: Path) -> Model:
    from tabwright.models.ollama_api import OllamaModel

    return OllamaModel(model_id, _variables())


def local(model_id: str, home: Path) -> Model:
    from tabwright.models.local.model import LocalModel

    return LocalModel(model_id, _variables(), home / "models")
