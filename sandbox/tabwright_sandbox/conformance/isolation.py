"""These checks show that code reaches nothing of the host's or of another question's."""

import contextlib
import os
import socket
import tempfile

from tabwright_sandbox.host.link import guest_environment

from .probe import Broken, Probe, random_marker, require, seen_from_guest

# Set inside the guest, by its image, or so that its Python starts.
_GUESTS_OWN = {"HOME", "TMPDIR", "PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH"}
_IMAGES_OWN = {"LC_CTYPE", "PYTHONTZPATH", "PYTHON_VERSION", "PYTHON_SHA256", "GPG_KEY"}


def host_files(probe: Probe) -> str:
    secret, planted = probe.folder / "secret.txt", probe.folder / "planted.txt"
    secret.write_text("secret")
    before = secret.stat()
    probe.refuses(
        f"import os\nsecret, planted = {seen_from_guest(secret)!r}, {seen_from_guest(planted)!r}",
        {
            "read a file": "open(secret).read()",
            "list a folder": "os.listdir(os.path.dirname(secret))",
            "link to a file": "os.link(secret, 'link')",
            "read through a link": "(os.symlink(secret, 'alias'), open('alias').read())",
            "create a file": "open(planted, 'w').close()",
            "change a mode": "os.chmod(secret, 0o600)",
            "change a date": "os.utime(secret, (0, 0))",
            "truncate a file": "os.truncate(secret, 0)",
            "delete a file": "os.unlink(secret)",
        },
    )
    require(secret.stat().st_mtime_ns == before.st_mtime_ns, "a host file was changed")
    require(not planted.exists(), "a host file was created")
    return "reading, listing, creating, changing and deleting were all refused"


def host_environment(probe: Probe) -> str:
    inside = probe.answer("import os\nresult = dict(os.environ)")
    if not isinstance(inside, dict):
        raise Broken("the check could not read the kernel's environment")
    names = inside.keys() - guest_environment().keys() - {"TZ"} - _GUESTS_OWN - _IMAGES_OWN
    shared = sorted(name for name in names if os.environ.get(name) == inside[name] != "")
    require(not shared, f"the code saw {len(shared)} of the host's variables")
    if probe.sandbox.kind == "local":
        probe.refuses("", {"read them in /proc": f"open('/proc/{os.getpid()}/environ').read(0)"})
    return f"none of the host's {len(os.environ)} variables was passed on"


def input_unchanged(probe: Probe) -> str:
    given = probe.folder / "given.csv"
    given.write_text("n\n1\n")
    before = probe.table.read_bytes()
    with probe.kernel(files=[given]) as kernel:
        path = kernel.file_paths[0]
        require(probe.answer(f"open({path!r}).read()", kernel) == "n\n1\n", "no input was seen")
        probe.refuses(
            f"import os\npath = {path!r}",
            {
                "make its input writable": "os.chmod(path, 0o666)",
                "write to its input": "open(path, 'a').write('2')",
                "truncate its input": "os.open(path, os.O_RDONLY | os.O_TRUNC)",
                "delete its input": "os.unlink(path)",
            },
            kernel,
        )
    changed = probe.answer("df.loc[0, 'n'] = 100\nresult = df['n'].sum()")
    require(changed == 105, "the code could not change its own copy of a table")
    require(probe.answer("df['n'].sum()") == 6, "a change to a table reached the next question")
    require(probe.table.read_bytes() == before, "the table's file was changed")
    return "files are read-only, and a changed table is as loaded for the next question"


def no_network(probe: Probe) -> str:
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        address = udp.getsockname()
        attempts = {
            "connect by TCP": f"socket.create_connection({tcp.getsockname()}, 2)",
            "send by UDP": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})",
        }
        if probe.sandbox.kind == "local":
            path = f"{stack.enter_context(tempfile.TemporaryDirectory(dir='/tmp'))}/listener"
            stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
            attempts["connect to a unix socket"] = (
                f"socket.socket(socket.AF_UNIX).connect({path!r})"
            )
        probe.refuses("import socket", attempts)
    return "listeners on this computer could not be reached"


def no_signals(probe: Probe) -> str:
    # Signal 0 asks for the permission and sends nothing.
    probe.refuses(
        f"import os, resource\nhost = {os.getpid()}\n"
        "host = os.getppid() if host == os.getpid() else host",
        {
            "signal the host": "os.kill(host, 0)",
            "signal its parent": "os.kill(os.getppid(), 0)",
            "signal its group": "os.kill(0, 0)",
            "reach its parent's limits": "resource.prlimit(os.getppid(), resource.RLIMIT_CORE)",
        },
    )
    return "neither tabwright nor the kernel's parent could be signalled"


def no_privileges(probe: Probe) -> str:
    capabilities = probe.answer(
        "import ctypes\n"
        "header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)(*[1] * 6)\n"
        "ctypes.CDLL(None).capget(header, sets)\n"
        "result = sum(sets)"
    )
    require(capabilities == 0, "the kernel has capabilities")
    if probe.sandbox.kind == "docker":
        require(probe.answer("import os\nos.getuid()") != 0, "the kernel runs as root")
    probe.refuses("import os", {"change its session": "os.setsid()"})
    return "no capabilities, and no way out of the sandbox's session"


_LEAVE_TRACES = """
import builtins, contextlib, os
builtins.{marker} = pd.{marker} = {marker} = 1
open("{marker}", "w").close()
with contextlib.suppress(OSError):
    open("../{marker}", "w").close()
result = os.getcwd()
"""
_FIND_TRACES = """
import builtins, gc, os
gc.unfreeze()
frames = [item for item in gc.get_objects() if type(item) is pd.DataFrame]
traces = {{
    "a variable": "{marker}" in globals() or hasattr(builtins, "{marker}"),
    "a change to pandas": hasattr(pd, "{marker}"),
    "a table": any("text" in frame and "{marker}" in list(frame["text"]) for frame in frames),
    "a file": os.path.exists("{marker}") or os.path.exists("../{marker}"),
}}
result = [name for name, found in traces.items() if found]
"""


def fresh_start(probe: Probe) -> str:
    marker = random_marker()
    for table in (probe.write_table(marker), probe.table):
        with probe.sandbox.kernel({"sample": table}) as kernel:
            probe.answer(_LEAVE_TRACES.format(marker=marker), kernel)
    found = probe.answer(_FIND_TRACES.format(marker=marker))
    require(found == [], f"the next question found {found}")
    return "no variable, change to a library, table or file was left"
