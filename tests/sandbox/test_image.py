"""The tag, the pip settings and the host's base: all that needs no engine."""

import io
import os
import shutil
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tabwright_sandbox.errors import SandboxError
from tabwright_sandbox.image import host_base, identity, image_tag
from tabwright_sandbox.image.pip_settings import pip_settings


def install(folder, name, release):
    info = folder / f"{name}-{release}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {release}\n")
    return info


def test_the_requirements_are_the_hosts_versions():
    requirements = identity.ImageSpec.current(["PyTest", "absent>=2"]).requirements
    assert {f"pandas=={version('pandas')}", f"pytest=={version('pytest')}"} < set(requirements)
    assert "absent>=2" in requirements


def test_the_tag_follows_libraries_packages_and_guest(tmp_path, monkeypatch):
    tags = [image_tag(), image_tag(["a", "b"])]
    assert image_tag(["b", "a", "a"]) == tags[1]

    install(tmp_path, "pandas", "9.0")
    monkeypatch.syspath_prepend(tmp_path)
    tags.append(image_tag())

    monkeypatch.setattr(identity, "PACKAGE", shutil.copytree(identity.PACKAGE, tmp_path / "copy"))
    assert image_tag() == tags[-1]
    (identity.PACKAGE / "guest" / "charts" / "new.py").touch()
    assert len({*tags, image_tag()}) == 4


@pytest.mark.parametrize("package", ["", "--pre", "a b", "a\nb", "a @ https://u:p@h/a.whl", "../a"])
def test_only_names_and_versions_can_be_added(package):
    with pytest.raises(SandboxError, match="Give a package's name"):
        image_tag([package])


def test_pip_settings_are_merged_as_pip_does_and_take_only_the_indexes_logins(
    tmp_path, monkeypatch
):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://a.test/simple\ntimeout = 5\ntarget = /elsewhere\n"
        f"[install]\nindex_url = https://b.test/simple\nfind-links = {tmp_path}\n"
    )
    (tmp_path / "netrc").write_text(
        "machine b.test login u password wanted\nmachine c.test login u password unrelated\n"
    )
    (tmp_path / "My_Lib-1-py3-none-any.whl").touch()
    (tmp_path / "other-1-py3-none-any.whl").touch()
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("PIP_DEFAULT_TIMEOUT", "9")

    settings = pip_settings({"my-lib"})
    assert settings.environment["PIP_INDEX_URL"] == "https://b.test/simple"
    assert settings.environment["PIP_TIMEOUT"] == "9"
    assert "PIP_TARGET" not in settings.environment
    assert settings.files["netrc"] == b"machine b.test login u password wanted\n"
    assert [name for name in settings.files if ".whl" in name] == ["My_Lib-1-py3-none-any.whl"]


@pytest.mark.skipif(sys.platform != "linux", reason="made on Linux only")
def test_the_hosts_base_holds_nothing_private_and_all_can_read_it(tmp_path, monkeypatch):
    info = install(tmp_path, "mine", "1.0")
    files = ["mine.py", "mine.pth", f"{info.name}/direct_url.json", f"../{tmp_path.name}/notes.txt"]
    for name in [*files, "unlisted.py"]:
        (tmp_path / name).touch(mode=0o600)
    (info / "RECORD").write_text("".join(f"{name},,\n" for name in files))
    monkeypatch.syspath_prepend(tmp_path)

    tree = host_base.host_tree(["mine==1.0"])
    own = {name: at for name, at in tree.items() if isinstance(at, Path) and tmp_path in at.parents}
    assert [name.name for name in own] == ["mine.py"]
    assert not [name for name in tree if name.is_relative_to(Path.home())]
    assert not [name for name in tree if name.name in ("sitecustomize.py", "localtime")]

    data = b"".join(host_base.as_tar(own, lambda done, total: None))
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        assert all(member.mode & 0o004 and member.uid == 0 for member in tar)
