"""The options that say what someone else's encoder takes. Their names are the fields of `InputOptions`."""

from fractions import Fraction
from typing import Any

import click


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> tuple[float, ...]:
    try:
        parts = [part.partition("/") for part in text.split(",")] if text else []
        return tuple(float(Fraction(above) / Fraction(below or 1)) for above, _, below in parts)
    except (ValueError, ArithmeticError):
        raise click.BadParameter("write a number such as 127.5 or 1/128, or several with commas") from None


_OPTIONS = (
    click.option(
        "--input",
        "kind",
        default="",
        metavar="KIND",
        help="What an encoder file takes, such as rgb or fbank.",
    ),
    click.option(
        "--mean",
        callback=_numbers,
        metavar="N[,N,N]",
        help="Taken from its input.  [default: 127.5 for rgb, each band's own for fbank]",
    ),
    click.option(
        "--scale",
        callback=_numbers,
        metavar="N[,N,N]",
        help="Then multiplies its input.  [default: 1/127.5 for rgb, 1 for fbank]",
    ),
    click.option(
        "--window", default="", metavar="NAME", help="For fbank: povey or hamming.  [default: povey]"
    ),
    click.option(
        "--length",
        type=click.IntRange(8, 160_000),
        help="Pixels, frames or samples for a dynamic axis.  [default: 112 for rgb, 200 for fbank]",
    ),
)


def encoder_options(command: Any) -> Any:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
