"""How a command prints its result."""

import json
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def show(as_json: bool, result: Any, text: str) -> None:
    """Print a command's result for a program or for a person."""
    click.echo(json.dumps(result, ensure_ascii=False) if as_json else text)
