"""A bundle beside the one that it was converted against, as `convert` and `models install` show it."""

from typing import Any

from doorward.models.bundle import Bundle

ROWS = {"residents_admitted": "residents admitted", "strangers_passed": "strangers passed", "eer": "EER"}


def comparisons_in(bundle: Bundle) -> dict[str, dict[str, Any]]:
    """The comparison of each encoder that has one, by its trait."""
    models = bundle.models.items()
    return {kind: found for kind, spec in models if (found := spec.accuracy.get("comparison"))}


def describe(trait: str, comparison: dict[str, Any]) -> str:
    title = "against bundle {base_bundle}, on {visits:,} visits by {people:,} validation people"
    lines = [f"{trait}, {title.format(**comparison)}", f"  {'':<20} {'base':>7} {'new':>7}"]
    for rate, label in ROWS.items():
        lines.append(f"  {label:<20} {comparison['base'][rate]:>7.1%} {comparison['new'][rate]:>7.1%}")
    lines += [f"  Clearly worse: {way}." for way in comparison["worse"]]
    return "\n".join(lines)
