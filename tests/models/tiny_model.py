"""A model with random weights, and a stand-in for the Hugging Face Hub that serves files."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

WIDTH = 64
COMMIT = "a" * 40


def tiny_weights():
    random = np.random.default_rng(0)
    names = ["model.embed_tokens", "model.layers.0.self_attn.q_proj", "model.layers.0.mlp.up_proj"]
    weights = {f"{name}.weight": random.normal(size=(WIDTH, WIDTH)) for name in names}
    return {**weights, "model.norm.weight": random.normal(size=WIDTH)}


def tiny_files(**changes):
    header, data = {}, b""
    for name, values in tiny_weights().items():
        raw = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += raw
    head = json.dumps(header).encode()
    sizes = ("hidden_size", "intermediate_size", "vocab_size", "max_position_embeddings")
    config = {"model_type": "llama", "num_hidden_layers": 1, "num_attention_heads": 2}
    settings = {
        "config.json": {**config, **dict.fromkeys(sizes, WIDTH), "rms_norm_eps": 1e-5, **changes},
        "tokenizer_config.json": {"eos_token": "<end>", "chat_template": "{{ messages }}"},
        "tokenizer.json": {
            "pre_tokenizer": {"type": "ByteLevel"},
            "added_tokens": [{"id": 3, "content": "<end>", "special": True}],
            "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]},
        },
    }
    files = {name: json.dumps(content).encode() for name, content in settings.items()}
    return {**files, "model.safetensors": len(head).to_bytes(8, "little") + head + data}


@contextmanager
def serve_hub(repos, fetched):
    """Yields the address. Other repositories are refused; `fetched` collects the files sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            parts = self.path.partition("?")[0].removeprefix("/api/models").split("/")[1:]
            repo, file = "/".join(parts[:2]), "/".join(parts[4:])
            files = repos.get(repo, {})
            listing = {"id": repo, "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            body = files.get(file) or json.dumps(listing).encode()
            self.send_response(200 if files else 403)
            self.send_header("content-length", len(body))
            self.send_header("etag", hashlib.sha256(body).hexdigest())
            self.send_header("x-repo-commit", COMMIT)
            self.end_headers()
            if self.command == "GET":
                if file:
                    fetched.append(file)
                with suppress(ConnectionError):
                    self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
