"""Past runs as a table or JSON."""

import json
from dataclasses import asdict
from typing import Any

from foldwise.leaderboard.terminal import aligned, printable, score_text
from foldwise.options import Settings
from foldwise.runs.history import ENTRY, History, Record


def runs_as_text(history: History) -> str:
    current = history.origin(history.out / ENTRY)
    rows = [
        {
            "Run": record.id + (" *" if current and record.id == current.id else ""),
            "Status": record.status,
            "Contest": record.contest or "",
            "Chosen": record.chosen or "",
            "Metric": record.metric or "",
            "CV score": score_text(record.cv_score),
            "Public": _public_score(record),
            "Seconds": "" if record.seconds is None else f"{record.seconds:.1f}",
            "Note": record.settings.get("note") or "",
            "Settings": record.error or _changed_settings(record.settings),
        }
        for record in history.records
    ]
    header = [name for name in rows[0] if name != "Note" or any(row[name] for row in rows)]
    legend = [printable(f"* wrote {history.out / ENTRY}")] if current else []
    return "\n".join(aligned(header, rows) + legend)


def runs_as_json(history: History) -> str:
    return json.dumps([asdict(record) for record in history.records], indent=2)


def _public_score(record: Record) -> str:
    """Each file's latest upload. Another model's entry is named, as the CV score is not its own."""
    latest = {upload["file"]: upload for upload in record.uploads if upload["status"] != "refused"}
    return ", ".join(
        (upload.get("public_score") or upload["status"]) + ("" if file == ENTRY else f" ({file})")
        for file, upload in latest.items()
    )


def _changed_settings(settings: dict[str, Any]) -> str:
    defaults = json.loads(json.dumps(asdict(Settings())))
    shown = []
    for name, value in settings.items():
        if value in (None, defaults.get(name)) or name in ("metric", "note"):
            continue
        if isinstance(value, dict):  # --set
            shown += [f"{setting}={one}" for setting, one in value.items()]
            continue
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        too_long = isinstance(value, list) and len(text) > 50
        shown.append(f"{name}=({len(value)} values)" if too_long else f"{name}={text}")
    return " ".join(shown)
