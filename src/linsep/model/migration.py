"""Bring the header of a model file from an earlier format up to the present one."""

from typing import Any


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    if header.get("version") == 1 and "columns" in header["plan"]:
        return header | {"plan": _plan_from_version_1(header["plan"])}
    return header


def _plan_from_version_1(plan: dict[str, Any]) -> dict[str, Any]:
    """Its columns become terms. Their numbers have no stored unit, and so go on accepting any."""
    terms = [
        {"marks_missing" if key == "gap" else key: value for key, value in column.items()}
        for column in plan["columns"]
    ]
    reading = {"header": plan["named"], "decimal": plan["decimal"]}
    return {"terms": terms, "reading": reading} | {key: plan[key] for key in ("left_out", "inputs", "label")}
