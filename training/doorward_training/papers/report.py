"""A study's results as JSON, as Markdown tables with the papers' figures beside them, and as plots."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from doorward.identity import metrics
from doorward.tools.evaluation.plots import save_curves
from doorward_training.papers import changed, published
from doorward_training.papers.protocol import FACE_CONDITIONS, VOICE_CONDITIONS
from doorward_training.papers.study import Study
from doorward_training.papers.systems import SYSTEMS

Summary = dict[str, Any]
MEASURES = {
    "accuracy": ("Identification, %", 1, 4, published.ACCURACY_GRID),
    "eer": ("Verification EER, %", 2, 5, published.EER_GRID),
}
BY_TRAIT = {
    "accuracy": (published.ACCURACY_BY_FACE, published.ACCURACY_BY_VOICE),
    "eer": (published.EER_BY_FACE, published.EER_BY_VOICE),
}


def write(study: Study, commands: Summary | None, latencies: Mapping[str, float]) -> Summary:
    """Report all that is finished. Rates run from 0 to 1, by face condition and then voice condition."""
    summary: Summary = {**study.settings, "commands": commands, "latency_ms": latencies, "splits": {}}
    summary["recordings"] = {"faces": len(study.data.crops), "voices": len(study.data.speech)}
    for split in study.splits:
        results = {name: result for name in SYSTEMS if (result := study.result(name, split))}
        systems = {
            name: {
                **result.facts,
                "accuracy": [[result.accuracy(face, voice) for voice in range(3)] for face in range(3)],
                "eer": [[result.eer(face, voice) for voice in range(3)] for face in range(3)],
                "overall_eer": metrics.eer(result.genuine, result.impostor),
            }
            for name, result in results.items()
        }
        if results:
            curves = {SYSTEMS[name].title: (r.genuine, r.impostor) for name, r in results.items()}
            save_curves(curves, study.folder / f"roc-{split}.png")
        if found := study.second_paper(split):
            pool = changed.POOLS["all changes"]
            curves = {
                name: changed.pooled(found, pool, name) for name in (*changed.METHODS, "voice", "fused")
            }
            save_curves(curves, study.folder / f"roc-changed-{split}.png")
        summary["splits"][split] = {"systems": systems, "changed_faces": found and changed.rates(found)}
    (study.folder / "report.json").write_text(json.dumps(summary, indent=1) + "\n")
    (study.folder / "report.md").write_text(markdown(summary), encoding="utf-8")
    return summary


def markdown(summary: Summary) -> str:
    plan, counts = summary["plan"], summary["recordings"]
    parts = [
        "# Study",
        f"{plan['users']} users and {plan['impostors']} impostors, with {counts['faces']} pictures and "
        f"{counts['voices']} utterances. Each cell has {plan['trials']} trials by users and as many by "
        f"impostors. The noise is {'recorded' if summary['sources']['noise'] else 'white'}. The papers' "
        "figures are in brackets. Their data is not this data, so the comparison is indicative.",
    ]
    if plan["narrow"] > 1:
        parts.append("**This is the quick size: its networks are tiny and its figures mean nothing.**")
    for split, found in summary["splits"].items():
        parts.append(f"## Faces split by {split}")
        if systems := found["systems"]:
            for measure in MEASURES:
                parts += _grid(systems, measure)
            for measure in MEASURES:
                parts += _by_trait(systems, measure)
            parts += [*_costs(systems, summary["latency_ms"]), f"![DET and ROC](roc-{split}.png)"]
        if found["changed_faces"]:
            parts += [*_changed(found["changed_faces"]), f"![DET and ROC](roc-changed-{split}.png)"]
    if "lighting" not in summary["splits"]:
        parts.append("There is no split by lighting: it needs several `session` values for each user's face.")
    if commands := summary["commands"]:
        parts += [
            "## Command matching",
            f"{commands['accuracy']:.1%} of {commands['trials']} commands were named rightly, among "
            f"{commands['words']} words, with codebooks for each of {commands['speakers']} speakers.",
        ]
    return "\n\n".join(parts) + "\n"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _beside(ours: float, theirs: float | None, places: int) -> str:
    return f"{100 * ours:.{places}f}" + ("" if theirs is None else f" ({theirs:.{places}f})")


def _cells(ours: Sequence[float], theirs: Sequence[float] | None, places: int) -> list[str]:
    return [_beside(value, theirs[n] if theirs else None, places) for n, value in enumerate(ours)]


def _grid(systems: Summary, measure: str) -> list[str]:
    title, places, number, theirs = MEASURES[measure]
    rows = []
    for name, found in systems.items():
        if SYSTEMS[name].sees and SYSTEMS[name].hears:
            for voice, condition in enumerate(VOICE_CONDITIONS):
                ours = [by_voice[voice] for by_voice in found[measure]]
                cells = _cells(ours, theirs[name][voice] if name in theirs else None, places)
                rows.append(["" if voice else SYSTEMS[name].title, condition, *cells])
    return [f"### Table {number}. {title}", _table(["System", "Voice", *FACE_CONDITIONS], rows)]


def _by_trait(systems: Summary, measure: str) -> list[str]:
    title, places, number, _ = MEASURES[measure]
    by_face, by_voice = BY_TRAIT[measure]
    rows = []
    for name, found in systems.items():
        entry, grid, unused = SYSTEMS[name], found[measure], ["–"] * 3
        faces = _cells([row[0] for row in grid], by_face.get(name), places) if entry.sees else unused
        voices = _cells(grid[0], by_voice.get(name), places) if entry.hears else unused
        rows.append([entry.title, *faces, *voices])
    return [
        f"### Table {number + 2}. {title}, with the other trait clean",
        _table(["System", *FACE_CONDITIONS, *VOICE_CONDITIONS], rows),
    ]


def _costs(systems: Summary, latencies: Mapping[str, float]) -> list[str]:
    rows = []
    for name, found in systems.items():
        size = found.get("bytes") or 4 * found["weights"]
        rows.append(
            [
                SYSTEMS[name].title + (f" (p = {found['p']:.2f})" if "p" in found else ""),
                SYSTEMS[name].probe,
                _beside(found["overall_eer"], published.OVERALL_EER.get(name), 2),
                f"{found['kept_epoch']} of {found['epochs']}" if "epochs" in found else "–",
                f"{size / 1e6:.1f}",
                f"{latencies[name]:.1f}" if name in latencies else "–",
            ]
        )
    head = [
        "System",
        "Probe",
        "EER over all cells, %",
        "Epoch kept",
        "Size, MB",
        "Processor time a probe, ms",
    ]
    return ["### The systems", _table(head, rows)]


def _changed(rates: dict[str, dict[str, float]]) -> list[str]:
    rows = []
    for change, found in rates.items():
        theirs = published.CHANGED_FACES if change == "all changes" else {}
        rows.append([change, *(_beside(rate, theirs.get(name), 1) for name, rate in found.items())])
    return [
        "### The second paper: 100 − EER, %, under simulated changes of the face",
        _table(["Simulated change", *rates["unchanged"]], rows),
    ]
