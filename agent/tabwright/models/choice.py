"""This registry turns the name of a model into a `Model`."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tabwright.errors import InputError, ModelSetupError, TabwrightError
from tabwright.models.base import Model
from tabwright.models.services import SERVICES
from tabwright_common.plugins import Registry

DEFAULT_ANTHROPIC = "anthropic:claude-sonnet-5-6"
DEFAULT_OPENAI = "openai:gpt-6.2-sol"
DEFAULT_LOCAL = "local:ibm-granite/granite-3.3-2b-instruct"

_DEFAULTS = {"anthropic": DEFAULT_ANTHROPIC, "openai": DEFAULT_OPENAI, "local": DEFAULT_LOCAL}
_VARIABLE_PREFIXES = (
    *(f"{service.prefix}_" for service in SERVICES.values()),
    *("ANTHROPIC_", "OLLAMA_", "AWS_", "CLOUD_ML_", "CLOUDSDK_AUTH_"),
    *("TABWRIGHT_PRICE", "TABWRIGHT_LOCAL_"),
)

Create = Callable[[str, Path], Model]

PROVIDERS: Registry[Create] = Registry(
    "tabwright.models",
    {name: f"{__name__}:{name}" for name in ("anthropic", "openai", "ollama", "local")},
    callable,
)
_opened: dict[object, Model] = {}
_opening = threading.RLock()
_offered: dict[object, str] = {}


def open_model(spec: str | Model | None, *, home: Path) -> Model:
    """Give the model that `spec` names, or with None the one that the variables suggest.

    Equal calls share one instance, and with it connections, weights and rate-limit pauses.
    """
    if isinstance(spec, Model):
        return spec
    variables = _variables()
    spec = _completed(default_provider() if spec is None else spec, variables, home)
    provider, _, model_id = (part.strip() for part in spec.partition(":"))
    # A plugin wins over a short name, which may be younger than the plugin.
    create = PROVIDERS.get(provider.lower()) or _SHORT_NAMES.get(provider.lower())
    if create is None or not model_id or not model_id.isprintable():
        shown = "An API key" if spec.startswith("sk-") else repr(spec)
        others = ", ".join(f"{name}:" for name in {**_SHORT_NAMES, **PROVIDERS.plugins()})
        raise InputError(
            PROVIDERS.skipped.get(provider)
            or f"{shown} does not name a model. Write anthropic:ID, openai:ID, ollama:NAME or "
            f"local:REPO_OR_FOLDER, such as {DEFAULT_ANTHROPIC}. These go before an ID too: "
            f"{others}."
        )
    identity = (create, model_id, home, frozenset(variables.items()))
    with _opening:
        if identity not in _opened:
            with blamed_on(spec):
                if not isinstance(model := create(model_id, home), Model):
                    raise TypeError("its plugin gave no tabwright.Model")
            _opened[identity] = model
        return _opened[identity]


def default_provider() -> str:
    variables = _variables()
    for provider, names in {
        "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
        "ollama": ("OLLAMA_HOST",),
    }.items():
        if variables.keys() & names:
            return provider
    return "local"


def _completed(spec: str, variables: Mapping[str, str], home: Path) -> str:
    """A provider's name alone stands for its default model, or the first on one's own server."""
    url = variables.get("OPENAI_BASE_URL")
    is_own = url and ("OPENAI_API_KEY" not in variables or _ollama_behind(url))
    if spec not in ("ollama", "lmstudio") and not (spec == "openai" and is_own):
        return _DEFAULTS.get(spec, spec)
    identity = (spec, frozenset(variables.items()))
    with _opening:
        if identity not in _offered:
            server = open_model(f"{spec}:default", home=home)
            if not hasattr(server, "first_model"):
                return spec
            _offered[identity] = server.first_model()
        return f"{spec}:{_offered[identity]}"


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


def _ollama_behind(url: str) -> str | None:
    from tabwright.models.ollama_api import ollama_behind

    return ollama_behind(url)


def anthropic(model_id: str, home: Path) -> Model:
    from tabwright.models.anthropic_api import AnthropicModel

    return AnthropicModel(model_id, _variables())


def bedrock(model_id: str, home: Path) -> Model:
    from tabwright.models.anthropic_clouds import BedrockModel

    return BedrockModel(model_id, _variables())


def vertex(model_id: str, home: Path) -> Model:
    from tabwright.models.anthropic_clouds import VertexModel

    return VertexModel(model_id, _variables())


def openai(model_id: str, home: Path) -> Model:
    from tabwright.models.ollama_api import OllamaModel

    # Ollama's OpenAI-style endpoint cannot be asked for a larger context.
    if host := _ollama_behind(_variables().get("OPENAI_BASE_URL", "")):
        return OllamaModel(model_id, _variables() | {"OLLAMA_HOST": host})
    return _service("openai", model_id, home)


def _service(provider: str, model_id: str, home: Path) -> Model:
    from tabwright.models.openai_api import OpenAIModel

    return OpenAIModel(provider, model_id, _variables())


def ollama(model_id: str, home: Path) -> Model:
    from tabwright.models.ollama_api import OllamaModel

    return OllamaModel(model_id, _variables())


def local(model_id: str, home: Path) -> Model:
    from tabwright.models.local.model import LocalModel

    return LocalModel(model_id, _variables(), home)


_SHORT_NAMES: dict[str, Create] = {
    "bedrock": bedrock,
    "vertex": vertex,
    **{name: partial(_service, name) for name in SERVICES if name != "openai"},
}
