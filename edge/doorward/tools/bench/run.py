"""One run of the bench, as the record that is saved."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from doorward.models.bundle import Bundle
from doorward.tools.bench import decision, device, door, profiling, tflite, timing
from doorward.tools.bench.report import FORMAT, Record
from doorward.tools.bench.scene import staged

STARTS = 3


def _record(measure: Callable[[], tuple[dict[str, Any], dict[str, Any]]]) -> Record:
    before, time = device.condition(), datetime.now(UTC).isoformat(timespec="seconds")
    with timing.threads(1):
        timings, figures = measure()
    return {
        "format": FORMAT,
        "time": time,
        "device": device.describe(),
        "condition": {"before": before, "after": device.condition()},
        "timings": timings,
        "figures": figures,
    }


def of_models(paths: Sequence[Path], threads: range, runs: int) -> Record:
    models = {str(path): tflite.read(path) for path in paths}
    sizes = {f"{name}, bytes": len(model) for name, model in models.items()}
    return _record(lambda: ({"networks": tflite.networks(models, threads, runs)}, sizes))


def of_door(
    bundle: Bundle, threads: range, runs: int, visits: int, progress: Callable[[str], None]
) -> Record:
    """Every figure is for one thread, but for the group "threads"."""
    return _record(lambda: _measure(bundle, threads, runs, visits, progress)) | {"bundle": bundle.id}


def _measure(
    bundle: Bundle, threads: range, runs: int, visits: int, progress: Callable[[str], None]
) -> tuple[dict[str, Any], dict[str, Any]]:
    models = {name: content for name, content in bundle.files.items() if name.endswith(".tflite")}
    with staged(bundle) as scene:
        progress("the decision")
        pipeline = decision.Pipeline(scene)
        timings = {
            "decision": decision.stages(pipeline, runs),
            "reply": decision.streaming(pipeline, runs),
            "networks": tflite.networks(models, range(1, 2), runs),
            "residents": decision.by_gallery(scene, runs),
            "empty": decision.empty_scene(pipeline, runs),
        }
        python_share = profiling.python_share(pipeline, seconds=runs / 30)
        progress("threads")
        timings["threads"] = decision.by_threads(scene, threads, runs)
        progress("cold starts")
        daemon = door.starts(lambda: door.start(scene), min(runs, STARTS))
    if visits:
        # In a home of their own: the cold starts' unanswered prompts count against the resident.
        with staged(bundle) as scene:
            daemon |= door.visits(scene, visits, min(10, 2 * visits), progress)
        timings["wait"] = daemon.pop("wait")
    timings["daemon"] = {
        key.replace("_", " "): value for key, value in daemon.items() if isinstance(value, dict)
    }

    def ratio(group: str, name: str, other_group: str, other: str) -> float:
        return round(timings[group][name]["p50"] / timings[other_group][other]["p50"], 3)

    return timings, {key: value for key, value in daemon.items() if not isinstance(value, dict)} | {
        "python_share": python_share,
        "left_after_speech": ratio("reply", "after the last digit", "decision", "whole decision"),
        "empty_scene_share": ratio("empty", "motion gate", "empty", "detecting on every frame"),
        "large_gallery_ratio": ratio("residents", "1000", "residents", "10"),
    }
