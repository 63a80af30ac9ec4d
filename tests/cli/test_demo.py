import json
import signal
import subprocess
import sys
import urllib.request
from dataclasses import replace

from click.testing import CliRunner

from doorward.cli import main
from doorward.tools.staging import cast


def test_only_the_resident_gets_in_and_the_users_home_is_untouched(home):
    result = CliRunner().invoke(main, ["demo", "--json"])
    assert result.exit_code == 0, result.output
    visits = json.loads(result.stdout)["visits"]
    assert [visit["opened"] for visit in visits] == [True, False, False, False, False]
    for visit, cause in zip(visits[1:], ("unknown face", "voice", "digits", "live"), strict=True):
        assert cause in visit["reason"]
    assert not home.exists()


def test_a_wrong_outcome_fails_the_command(monkeypatch):
    hopper = cast.hopper
    monkeypatch.setattr(cast, "hopper", lambda bundle: replace(hopper(bundle), recording="5588"))
    result = CliRunner().invoke(main, ["demo"])
    assert (result.exit_code, "WHICH IS WRONG" in result.output, "Staged:" in result.output) == (
        1,
        True,
        True,
    )


def test_the_console_is_served_until_interrupted():
    command = [sys.executable, "-m", "doorward", "demo", "--web", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as demo:
        try:
            url = json.loads(demo.stdout.readline())["url"]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                assert b"password" in page.read()
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
