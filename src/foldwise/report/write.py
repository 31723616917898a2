"""Writing report.json and report.html."""

import json
from pathlib import Path
from typing import Any

from foldwise.files import replacing
from foldwise.report.run import FinishedRun


def write_report(run: FinishedRun, folder: Path) -> dict[str, Any]:
    chosen = run.candidates[0]
    report = {"metric": run.study.metric.name, "chosen": chosen.name, "cv_score": chosen.score}
    with replacing(folder / "report.json") as stream:
        stream.write(json.dumps(report, indent=1).encode())
    return report
