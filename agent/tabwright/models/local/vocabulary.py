"""This module writes a Hugging Face tokenizer and chat template as GGUF metadata."""

import json
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

_LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def write_vocabulary(writer: GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitting_rule(tokenizer, config["model_type"]))

    entries = {id_: (text, TokenType.NORMAL) for text, id_ in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        kind = TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        entries[token["id"]] = (token["content"], kind)
    tokens = [
        entries.get(id_, (f"[PAD{id_}]", TokenType.UNUSED)) for id_ in range(config["vocab_size"])
    ]
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])

    ids = {text: id_ for id_, (text, _) in entries.items()}
    for name, add in (("bos", writer.add_bos_token_id), ("eos", writer.add_eos_token_id)):
        if token := settings.get(f"{name}_token"):
            add(ids[token if isinstance(token, str) else token["content"]])
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))

    template_file = folder / "chat_template.jinja"
    if template_file.exists():
        writer.add_chat_template(template_file.read_text(encoding="utf-8"))
    elif template := settings.get("chat_template"):
        writer.add_chat_template(template)
    else:
        raise ValueError("it has no chat template, so it is not an instruction-tuned model")


def _splitting_rule(tokenizer: dict[str, Any], architecture: str) -> str:
    """Give llama.cpp's name for how text is split. A wrong one garbles without an error."""
    rule = tokenizer.get("pre_tokenizer") or {}
    parts = rule.get("pretokenizers", [rule])
    steps = [part.get("type") for part in parts]
    if tokenizer["model"].get("type") == "BPE":
        if steps == ["Digits", "ByteLevel"]:
            return "smollm"
        if steps == ["ByteLevel"]:
            return "refact" if architecture == "granite" else "gpt-2"
        if steps == ["Split", "ByteLevel"] and parts[0]["pattern"] == {"Regex": _LLAMA_3_WORDS}:
            return "llama-bpe"
    raise ValueError("its tokenizer is not supported")
