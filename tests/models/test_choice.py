import subprocess
import sys

import pytest

from tabwright.errors import InputError, ModelSetupError
from tabwright.models.choice import open_model


@pytest.mark.parametrize(
    ("keys", "provider"),
    [
        ({}, "local"),
        ({"ANTHROPIC_API_KEY": " "}, "local"),
        ({"OPENAI_API_KEY": "k"}, "openai"),
        ({"ANTHROPIC_AUTH_TOKEN": "k"}, "anthropic"),
        ({"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"}, "anthropic"),
    ],
)
def test_keys_choose_the_default(keys, provider, monkeypatch, tmp_path):
    for name, value in keys.items():
        monkeypatch.setenv(name, value)
    model = open_model(None, home=tmp_path)
    assert model.name.startswith(f"{provider}:")
    assert model.is_local == (provider == "local")


@pytest.mark.parametrize("spec", ["", "gpt-5", "claude:x", "openai:", ":x", "sk-secret-123"])
def test_a_malformed_spec_shows_the_forms(spec, tmp_path):
    with pytest.raises(InputError, match="anthropic:ID") as caught:
        open_model(spec, home=tmp_path)
    assert "secret" not in str(caught.value)


def test_one_instance_for_one_spec_and_environment(monkeypatch, tmp_path):
    first = open_model("ollama:qwen3:8b", home=tmp_path)
    assert first.name == "ollama:qwen3:8b"
    assert open_model("ollama:qwen3:8b", home=tmp_path) is first
    assert open_model("ollama:qwen3:4b", home=tmp_path) is not first
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:1")
    assert open_model("ollama:qwen3:8b", home=tmp_path) is not first


def test_opening_imports_nothing_heavy(tmp_path):
    script = """
import pathlib, sys
from tabwright.models.choice import open_model
for spec in ("anthropic:a", "openai:a", "ollama:a", "local:a/b"):
    open_model(spec, home=pathlib.Path(sys.argv[1]))
print(*sys.modules)
"""
    loaded = set(
        subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    )
    assert not loaded & {"anthropic", "openai", "httpx2", "genai_prices", "numpy", "xllamacpp"}


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_missing_key_is_named(provider, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path))
    with pytest.raises(ModelSetupError, match=f"Set {provider.upper()}_API_KEY"):
        open_model(f"{provider}:m", home=tmp_path).load(print)
