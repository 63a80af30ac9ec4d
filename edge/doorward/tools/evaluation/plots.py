"""DET and ROC plots."""

from collections.abc import Mapping
from pathlib import Path
from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from doorward.errors import InputError
from doorward.identity import metrics

TICKS = (1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5)
_probit = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def save_curves(trials: Mapping[str, tuple[ArrayLike, ArrayLike]], path: Path) -> None:
    """A DET and a ROC plot side by side, with a line for each label's genuine and impostor scores."""
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    det, roc = figure.subplots(1, 2)
    for label, (genuine, impostor) in trials.items():
        far, frr = metrics.det_curve(genuine, impostor)
        name = f"{label}: EER {np.maximum(far, frr).min():.2%}".replace("$", r"\$")
        steps = np.diff(frr, prepend=0) > 0
        corners = steps | np.roll(steps, -1)
        far, frr = far[corners].clip(1e-7, 1 - 1e-7), frr[corners].clip(1e-7, 1 - 1e-7)
        det.plot(_probit(far), _probit(frr))
        roc.semilogx(100 * far, 100 * (1 - frr), label=name)
    ticks, labels = _probit(TICKS), [f"{100 * tick:g}" for tick in TICKS]
    det.set(title="DET", xlabel="False accepts, %", ylabel="False rejects, %")
    det.set_xticks(ticks, labels)
    det.set_yticks(ticks, labels)
    det.set(xlim=(ticks[0], ticks[-1]), ylim=(ticks[1], ticks[-1]))
    det.axline((0, 0), slope=1, color="grey", linewidth=0.5)
    roc.set(title="ROC", xlabel="False accepts, %", ylabel="True accepts, %", xlim=(100 * TICKS[0], 100))
    roc.legend(loc="lower right")
    for axes in (det, roc):
        axes.grid(alpha=0.3)
    try:
        figure.savefig(path, dpi=90)
    except (OSError, ValueError) as error:
        raise InputError(f"can't write the plot {path}: {error}") from error
