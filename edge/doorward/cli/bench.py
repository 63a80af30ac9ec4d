"""`doorward bench`."""

import json
from pathlib import Path

import click

from doorward.cli.file_lists import SeveralAfterOneFlag
from doorward.cli.output import json_option, show
from doorward.errors import InputError

READ = click.Path(path_type=Path)
WRITE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("bench", cls=SeveralAfterOneFlag, context_settings={"show_default": True})
@click.option("--runs", type=click.IntRange(1, 100_000), default=200, help="Of each timing, after warm-up.")
@click.option("--visits", type=click.IntRange(0, 1000), default=5, help="Through the daemon, 11 s each.")
@click.option("--threads", type=click.IntRange(1, 64), default=4, help="Try from 1 up to this many.")
@click.option("--bundle", type=READ, help="A bundle's folder, in place of the shipped one.")
@click.option("--model", "models", type=READ, multiple=True, help="Time only these .tflite files.")
@click.option("--compare", type=READ, nargs=2, help="Measure nothing: compare two saved records.")
@click.option("--out", type=WRITE, help="Save the record as JSON.")
@click.option("--plot", type=WRITE, help="Draw it, as .png, .svg or .pdf.")
@json_option
def command(
    runs: int,
    visits: int,
    threads: int,
    bundle: Path | None,
    models: tuple[Path, ...],
    compare: tuple[Path, Path] | None,
    out: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Measure latency, memory and CPU on this device.

    It stages a resident in a temporary home, and touches neither your gallery nor the lock. Stop a running
    door first, or its work is in the figures.
    """
    from doorward.tools.bench import report

    for path in (out, plot):
        if path and not path.parent.is_dir():
            raise InputError(f"can't write {path}: there is no folder {path.parent}")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"can't write {plot}: a plot's name ends in .png, .svg or .pdf")
    if compare:
        if out or models or bundle:
            raise click.UsageError("--compare measures nothing: leave out --out, --model and --bundle")
        records = [report.load(path) for path in compare]
        show(as_json, report.compare(*records), report.comparison_text(*records))
    else:
        from doorward.models.bundle import Bundle
        from doorward.tools.bench import run

        counts = range(1, threads + 1)
        if models:
            record = run.of_models(models, counts, runs)
        else:
            record = run.of_door(Bundle.open(bundle), counts, runs, visits, _progress)
        records = [record]
        show(as_json, record, report.text(record))
        if out:
            _save(out, json.dumps(record, indent=1))
    if plot:
        report.plot(records, plot)


def _progress(step: str) -> None:
    click.echo(f"Timing {step}...", err=True)


def _save(path: Path, text: str) -> None:
    try:
        path.write_text(text + "\n")
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from error
