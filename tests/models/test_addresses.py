"""Which server is chosen, how it is reached, and whether data leaves the computer."""

import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from loopback import LoopbackModel
from models.calling import ask, every_api
from tabwright.errors import ModelSetupError

pytestmark = pytest.mark.usefixtures("clock")
FAR = "models.invalid"


@pytest.fixture
def socks(server):
    """A SOCKS 5 proxy that notes the name it is asked for, and connects to the loopback model."""

    class Handler(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            proxy.names.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", int(server.url.split(":")[2]))) as far:
                threading.Thread(target=relay, args=(self.request, far), daemon=True).start()
                relay(far, self.request)

    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    proxy.daemon_threads, proxy.names = True, []
    threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
    with proxy:
        yield proxy
        proxy.shutdown()


@pytest.fixture
def no_lookups(monkeypatch):
    """A request that misses its proxy fails here, before any name server is asked."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *details, **more):
        assert host == "127.0.0.1"
        return resolve(host, *details, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


def far_away(server, api):
    return {
        name: value.replace("127.0.0.1", FAR) for name, value in server.environment(api).items()
    }


@pytest.mark.parametrize("api", ["anthropic", "openai", "ollama", "vertex"])
def test_a_server_on_this_computer_is_never_reached_through_a_proxy(api, server, connect):
    server.replies = ["direct"]
    with LoopbackModel(["proxied"]) as proxy:
        model = connect(f"{api}:m", HTTP_PROXY=proxy.url, all_proxy="socks4://127.0.0.1:1")
        assert (ask(model).text, proxy.requests) == ("direct", [])


@every_api
def test_another_host_is_reached_through_the_proxy(api, server, connect, no_lookups):
    server.replies = ["proxied"]
    model = connect(f"{api}:m", HTTP_PROXY=server.url, **far_away(server, api))
    assert ask(model).text == "proxied"
    assert server.headers[0][":path"].startswith(f"http://{FAR}")


@every_api
@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy(api, scheme, server, connect, socks, no_lookups):
    server.replies, address = ["ok"], f"{scheme}://127.0.0.1:{socks.server_address[1]}"
    assert ask(connect(f"{api}:m", ALL_PROXY=address, **far_away(server, api))).text == "ok"
    assert set(socks.names) == {FAR}


def test_https_to_a_plain_server_fails_at_once(connect, clock):
    class Plain(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Plain) as plain:
        threading.Thread(target=plain.handle_request, daemon=True).start()
        address = f"https://127.0.0.1:{plain.server_address[1]}/v1"
        with pytest.raises(ModelSetupError, match="https:// in OPENAI_BASE_URL"):
            ask(connect("openai:m", OPENAI_BASE_URL=address))
    assert clock.slept == 0


@pytest.mark.parametrize(
    ("host", "url", "sends_to"),
    [
        ("::1", "http://[::1]:11434", ""),
        ("[::]:8080", "http://[::1]:8080", ""),
        ('"localhost"', "http://localhost:11434", ""),
        ("' 0.0.0.0:1 '", "http://127.0.0.1:1", ""),
        (":8080", "http://127.0.0.1:8080", ""),
        ("127.1", "http://127.1:11434", ""),
        ("http://app.LOCALHOST.", "http://app.LOCALHOST.", ""),
        ("::ffff:7f00:1", None, ""),
        ("gpu-box", "http://gpu-box:11434", "gpu-box:11434"),
        ("192.168.1.9/llm", "http://192.168.1.9:11434/llm", "192.168.1.9:11434"),
        ("https://localhost.example", "https://localhost.example", "localhost.example"),
        ("ollama.com", "https://ollama.com", "ollama.com"),
    ],
)
def test_the_forms_of_ollama_host(host, url, sends_to, connect):
    model = connect("ollama:m", OLLAMA_HOST=host)
    assert (model.sends_to, model.is_local) == (sends_to, not sends_to)
    assert url in (None, model.endpoint.url)


def test_ollama_s_cloud_models_are_not_local(server, connect):
    for name in ("gpt-oss:120b-cloud", "glm-4.6:cloud"):
        model = connect(f"ollama:{name}")
        assert (model.sends_to, model.is_local) == ("ollama.com", False)
    server.ollama_details = {"remote_host": "https://ollama.com:443"}
    copy = connect("ollama:my-copy")
    copy.load(print)
    assert (copy.sends_to, copy.is_local) == ("ollama.com", False)


def test_an_address_alone_chooses_its_server_and_a_model_there(server, connect):
    server.models = ["big:cloud", "nomic-embed-text", "qwen3:8b", "older"]
    assert connect(None, OLLAMA_HOST=server.url).name == "ollama:qwen3:8b"
    server.models, server.replies = ["Qwen/Qwen3-32B"], ["ok"]
    model = connect(None, OPENAI_BASE_URL=f"{server.url}/v1")
    assert (ask(model).text, server.requests[0]["model"]) == ("ok", "Qwen/Qwen3-32B")
    assert connect(None, OPENAI_API_KEY="k").name == "openai:gpt-6.2-sol"


def test_a_server_that_lists_no_models(server, connect):
    server.models = ["big:cloud"]
    with pytest.raises(ModelSetupError, match="ollama pull"):
        connect(None, OLLAMA_HOST=server.url)
    server.models, server.replies = None, ["ok"]
    assert ask(connect(None, OPENAI_BASE_URL=f"{server.url}/v1")).text == "ok"


def test_a_plugin_keeps_a_name_that_is_also_a_short_name(connect, monkeypatch):
    from tabwright.models import choice

    theirs = connect("ollama:theirs")
    monkeypatch.setattr(choice.PROVIDERS, "_plugins", {"gemini": lambda name, home: theirs})
    assert connect("gemini:m") is theirs
