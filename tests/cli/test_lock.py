import subprocess
import sys

import pytest
from click.testing import CliRunner

from doorward.cli import main
from support import pins


@pytest.mark.parametrize(("level", "locked"), [("high", "0"), ("low", "1")])
def test_locks_without_models_a_store_or_sound_settings(home, tmp_path, level, locked):
    home.mkdir()
    (home / "store.db").write_text("damaged")
    (home / "doorward.toml").write_text(f'[camera\nfps = ?\n[lock]\npin = 17\nunlock_level = "{level}"\n')
    command = [sys.executable, "-X", "importtime", pins.__file__, tmp_path, "lock"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0
    assert set((tmp_path / "GPIO17").read_text()) == {locked}
    assert not any(module in result.stderr for module in ("numpy", "cv2", "litert", "sqlite"))


def test_without_a_pin_there_is_nothing_to_do(home):
    result = CliRunner().invoke(main, ["lock"])
    assert (result.exit_code, "nothing to drive" in result.output, home.exists()) == (0, True, False)
