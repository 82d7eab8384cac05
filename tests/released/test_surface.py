from pathlib import Path

import pytest

from released.surface import SURFACES, scripted_reply

PINS = sorted(Path(__file__).parent.glob("*/*.txt"))


@pytest.mark.parametrize("pin", PINS, ids=lambda pin: f"{pin.parent.name}-{pin.stem}")
def test_nothing_released_has_gone_or_changed_type(pin, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path / "home"))
    model.replies = scripted_reply
    gone = set(pin.read_text("utf-8").splitlines()) - set(SURFACES[pin.stem]())
    assert not gone, "\n".join(sorted(gone))
