"""These tests need Windows. `.ci/wine` runs them under Wine."""

import os
import struct
import sys
import threading

import pytest

import tabwright
from harness import wait_until
from tabwright.store.log import Store
from tabwright_common.files import atomic_write
from tabwright_common.private import make_home
from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.host.attachment import DockerGuest
from tabwright_sandbox.host.engine import Engine
from tabwright_sandbox.host.folder import SandboxFolder
from tabwright_sandbox.host.janitor import FOLDER_PREFIX
from tabwright_sandbox.host.link import Link
from tabwright_sandbox.protocol.frames import pack, read_frame

pytestmark = [
    pytest.mark.skipif(sys.platform != "win32", reason="needs Windows"),
    pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning"),
]
if sys.platform == "win32":
    import win32file
    import win32pipe
    import win32security as security


def is_open_to_all(path):
    what = security.DACL_SECURITY_INFORMATION
    rules = security.GetNamedSecurityInfo(str(path), security.SE_FILE_OBJECT, what)
    return ";WD)" in security.ConvertSecurityDescriptorToStringSecurityDescriptor(rules, 1, what)


@pytest.fixture
def open_folder(tmp_path):
    """It is as a folder on a second drive is."""
    (folder := tmp_path / "open").mkdir()
    rules = security.ConvertStringSecurityDescriptorToSecurityDescriptor("D:(A;OICI;FA;;;WD)", 1)
    security.SetFileSecurity(str(folder), security.DACL_SECURITY_INFORMATION, rules)
    assert is_open_to_all(folder)
    return folder


def test_a_home_that_the_user_made_becomes_private(open_folder):
    (open_folder / "config.toml").touch()
    make_home(open_folder)
    assert not is_open_to_all(open_folder)


def test_in_a_home_with_other_uses_the_log_and_the_cache_are_private(
    open_folder, sales, monkeypatch
):
    (open_folder / "theirs.txt").touch()
    monkeypatch.setenv("TABWRIGHT_HOME", str(open_folder))
    store = Store(open_folder / "log.sqlite")
    tabwright.describe(sales)
    assert not store.conversations()
    assert [path.name for path in open_folder.iterdir() if is_open_to_all(path)] == ["theirs.txt"]
    assert is_open_to_all(open_folder)


def test_a_file_that_is_open_elsewhere_is_waited_for_or_named(tmp_path):
    (path := tmp_path / "report.xlsx").write_text("old")
    with path.open() as excel:
        with pytest.raises(OSError, match="open in another program"), atomic_write(path) as draft:
            draft.write_text("new")
        with atomic_write(path) as draft:
            draft.write_text("newer")
            threading.Timer(0.05, excel.close).start()
    assert (path.read_text(), os.listdir(tmp_path)) == ("newer", ["report.xlsx"])


def test_abandoned_folders_are_swept_and_those_in_use_are_not(tmp_path):
    parent = tmp_path / "sandboxes"
    abandoned, in_use = parent / f"{FOLDER_PREFIX}old", SandboxFolder(parent)
    (abandoned / "data").mkdir(parents=True)
    for folder in (abandoned, in_use.folder):
        os.utime(folder, (1e9, 1e9))
    SandboxFolder(parent).close()
    wait_until(lambda: not abandoned.exists())
    assert in_use.data.exists()
    in_use.close()
    wait_until(lambda: not os.listdir(parent))


def test_a_pipe_that_is_not_there_means_that_docker_is_not_running():
    with pytest.raises(SandboxError, match="Docker Desktop is not running"):
        Engine(f"npipe:////./pipe/tabwright-absent-{os.getpid()}").connect()


@pytest.mark.parametrize("who_ends", ["engine", "host"])
def test_a_guest_on_a_real_named_pipe_is_heard_and_its_end_is_quiet(who_ends):
    from docker.transport import NpipeSocket

    path = rf"\\.\pipe\tabwright-test-{os.urandom(8).hex()}"
    far = win32pipe.CreateNamedPipe(path, win32pipe.PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, None)
    (near := NpipeSocket()).connect(path)
    threads = threading.active_count()
    link = Link(DockerGuest(near, Engine(f"npipe:////./pipe/tabwright-absent-{os.getpid()}"), ""))
    link.send({"do": "clear"})
    assert read_frame(lambda size: win32file.ReadFile(far, size)[1])[0] == {"do": "clear"}
    frame = b"".join(pack({"event": "ready"}, ()))
    win32file.WriteFile(far, struct.pack("!B3xI", 1, len(frame)) + frame)
    wait_until(lambda: link.ready)
    far.Close() if who_ends == "engine" else link.abandon("It was closed.", fatal=True)
    wait_until(lambda: link.lost and threading.active_count() <= threads)
    assert ("went away" if who_ends == "engine" else "closed") in link.lost


def test_a_workbook_is_read(tmp_path):
    import pandas as pd

    pd.DataFrame({"地区": ["北京", "上海"], "金额": [1, 2]}).to_excel(
        tmp_path / "销售.xlsx", index=False
    )
    assert tabwright.describe(tmp_path / "销售.xlsx").tables[0].rows == 2
