"""The conversion report, for a person to read."""

from typing import Any


def describe(kind: str, report: dict[str, Any]) -> str:
    operators = report["operators"]
    rows = {
        "size": f"{report['bytes']:,} bytes, {report['bytes'] / report['float32_bytes']:.0%} of float32",
        "operators": _counts(operators["all"]),
        "left in float": _counts(operators["in_float"]),
        "outside XNNPACK": _counts(operators["outside_xnnpack"]),
        "validated on": "{samples:,} samples of {people:,} people".format(**report["validation"]),
        "int8": _errors(report["validation"]),
    }
    if report["as_given"]:
        del rows["int8"]
        rows |= {
            "size": f"{report['bytes']:,} bytes",
            "as given": f"error {report['validation']['error']:.2%}",
        }
    if int16 := report.get("int16"):
        rows["int16"] = int16.get("error") or f"{_errors(int16['validation'])}; {int16['bytes']:,} bytes"
    if worst := report["worst_layer"]:
        rows["worst layer"] = "{name} ({operator}) adds {added:.1%} error, to {error:.1%}".format(**worst)
    if fitted := report.get("calibration"):
        scores = (
            f"normalised by {fitted['cohort_top']} neighbours" if fitted["cohort_top"] else "plain cosines"
        )
        rows["scores"] = (
            f"{scores}; the floor passes {fitted['floor_rate']:.1%} of impostors "
            f"and stops {fitted['under_floor']:.1%} of genuine trials"
        )
    rows["gate"] = "passed"
    if report["faults"]:
        rows["gate"] = "refused: " + "; ".join(report["faults"])
    elif report.get("worse"):
        rows["gate"] = "needs --accept-worse"
    return "\n".join([kind, *(f"  {name:<16} {text}" for name, text in rows.items())])


def _errors(validation: dict[str, Any]) -> str:
    change = "{float_error:.2%} in float, {error:.2%} now".format(**validation)
    if validation["cosine"] is None:
        return f"error {change}"
    return f"EER {change}; cosine to float {validation['cosine']:.4f}"


def _counts(operators: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in operators.items()) or "none"
