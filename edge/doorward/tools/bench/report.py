"""A bench record as text, as a plot, and beside another."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from doorward.errors import InputError
from doorward.media.files import opened

FORMAT = 1
GROUPS = {
    "decision": "A decision: 640x480, 3 s of speech",
    "reply": "A four-digit reply, streamed",
    "networks": "Networks, one call",
    "residents": "A decision, by residents",
    "empty": "One second of an empty scene",
    "threads": "A decision, by threads",
    "wait": "A visitor's wait, arrival to pin",
    "daemon": "The daemon",
}
FIGURES = {
    "peak_megabytes": ("Peak memory of `doorward run`", "{:.0f} MB"),
    "visits": ("Staged visits", "{:.0f}"),
    "opened": ("Of those, let in", "{:.0f}"),
    "idle_cpu_percent": ("CPU while idle, of one core", "{:.1f}%"),
    "visit_cpu_percent": ("CPU during a visit, of one core", "{:.1f}%"),
    "visit_seconds": ("From arriving to the pin", "{:.1f} s"),
    "python_share": ("Share of a decision in Python itself", "{:.0%}"),
    "left_after_speech": ("Work after the last digit, of a decision", "{:.0%}"),
    "empty_scene_share": ("An empty scene, of detecting always", "{:.1%}"),
    "large_gallery_ratio": ("1,000 residents against 10", "{:.2f}x"),
}
RANKS = ("p50", "p90", "p99")
WIDTH = 44

Record = dict[str, Any]


class _Summary(msgspec.Struct):
    p50: float
    p90: float
    p99: float


class _Device(msgspec.Struct):
    model: str


class _Saved(msgspec.Struct):
    """What comparing and plotting rely on."""

    time: str
    device: _Device
    timings: dict[str, dict[str, _Summary]]
    figures: dict[str, float | None]


def load(path: Path) -> Record:
    try:
        with opened(path) as file:
            record = json.load(file)
        if record["format"] != FORMAT:
            raise InputError(
                f"{path} has bench format {record['format']}; this doorward reads format {FORMAT}"
            )
        msgspec.convert(record, _Saved)
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a record written by doorward bench --out: {error}") from error
    return record


def _figure(key: str, value: float | None) -> tuple[str, str]:
    label, form = FIGURES.get(key, (key, "{:,.0f}"))
    return label, "not measured" if value is None else form.format(value)


def _condition(state: dict[str, Any]) -> str:
    heat = "temperature not reported" if state["celsius"] is None else f"{state['celsius']:.0f} °C"
    throttling = "not reported" if state["throttling"] is None else ", ".join(state["throttling"]) or "none"
    return f"load {state['load']}, {heat}, throttling: {throttling}"


def text(record: Record) -> str:
    device = record["device"]
    lines = [f"{device['model']}, {device['cores']} cores; Python {device['python']}, {device['runtime']}"]
    lines += [f"{when.capitalize()}: {_condition(state)}" for when, state in record["condition"].items()]
    for group, rows in record["timings"].items():
        lines += ["", f"{GROUPS[group] + ', ms':{WIDTH}}" + "".join(f"{key:>10}" for key in (*RANKS, "runs"))]
        for name, row in rows.items():
            times = "".join(f"{row[rank]:10.2f}" for rank in RANKS)
            lines.append(f"  {name:{WIDTH - 2}}{times}{row['count']:10}")
    lines.append("")
    for key, value in record["figures"].items():
        label, shown = _figure(key, value)
        lines.append(f"{label:{WIDTH}}{shown:>10}")
    return "\n".join(lines)


def compare(before: Record, after: Record) -> list[dict[str, Any]]:
    """A row for each median and figure that both records have."""
    pairs = [
        (group, name, row["p50"], after["timings"].get(group, {}).get(name, {}).get("p50"))
        for group, rows in before["timings"].items()
        for name, row in rows.items()
    ]
    pairs += [("figures", key, value, after["figures"].get(key)) for key, value in before["figures"].items()]
    return [
        {
            "group": group,
            "name": name,
            "before": old,
            "after": new,
            "ratio": round(new / old, 3) if old else None,
        }
        for group, name, old, new in pairs
        if old is not None and new is not None
    ]


def comparison_text(before: Record, after: Record) -> str:
    lines = [
        f"{when}: {r['device']['model']}, {r['time']}" for when, r in (("Before", before), ("After", after))
    ]
    group = None
    for row in compare(before, after):
        if row["group"] != group:
            group = row["group"]
            title = "" if group == "figures" else f"{GROUPS.get(group, group)}, p50 ms"
            lines += ["", f"{title:{WIDTH}}{'before':>10}{'after':>10}{'ratio':>10}"]
        if group == "figures":
            (label, old), (_, new) = (_figure(row["name"], row[when]) for when in ("before", "after"))
        else:
            label, old, new = row["name"], f"{row['before']:.2f}", f"{row['after']:.2f}"
        ratio = "" if row["ratio"] is None else f"{row['ratio']:.2f}x"
        lines.append(f"  {label:{WIDTH - 2}}{old:>10}{new:>10}{ratio:>10}")
    return "\n".join(lines)


def plot(records: Sequence[Record], path: Path) -> None:
    """Bars to p50, with whiskers to p99: the decision's stages, or else the networks."""
    from matplotlib.figure import Figure

    group = "decision" if all("decision" in record["timings"] for record in records) else "networks"
    names = list(dict.fromkeys(name for record in records for name in record["timings"].get(group, {})))
    figure = Figure(figsize=(8, 1.6 + 0.3 * len(names) * len(records)), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(records)
    for number, record in enumerate(records):
        rows = record["timings"].get(group, {})
        places = [names.index(name) - 0.4 + (number + 0.5) * height for name in rows]
        whiskers = [[0] * len(rows), [max(0, row["p99"] - row["p50"]) for row in rows.values()]]
        label = f"{record['device']['model']}, {record['time'][:16]}"
        axes.barh(places, [row["p50"] for row in rows.values()], height, xerr=whiskers, label=label)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(title=GROUPS[group], xlabel="Milliseconds: p50, with a whisker to p99")
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", frameon=False)
    try:
        figure.savefig(path, dpi=90)
    except (OSError, ValueError) as error:
        raise InputError(f"can't write the plot {path}: {error}") from error
