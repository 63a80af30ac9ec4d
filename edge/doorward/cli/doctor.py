"""doorward doctor."""

import sys
from dataclasses import asdict

import click

from doorward.cli.output import json_option, show
from doorward.store.home import Home
from doorward.tools.doctor import examine


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Check settings, store, permissions, backups, bundle, clock, pins, camera, light and microphone.

    It works beside a running door. For the best advice, stand at the door and count aloud.
    """
    findings = list(examine(Home()))
    lines = [
        f"{f.state:<8}{f.check:<12} {f.found}" + (f"\n{'':<21}Mend: {f.mend}" if f.mend else "")
        for f in findings
    ]
    well = all(finding.state != "failed" for finding in findings)
    show(as_json, {"ok": well, "checks": [asdict(finding) for finding in findings]}, "\n".join(lines))
    sys.exit(0 if well else 1)
