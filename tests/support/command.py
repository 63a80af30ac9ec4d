"""The `doorward` command, run in the test's own process."""

import json

from click.testing import CliRunner

from doorward.cli import main


def doorward(*arguments, status=0, **options):
    result = CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output
