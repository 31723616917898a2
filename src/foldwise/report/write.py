"""Writing report.json, and report.html from what that holds."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from foldwise.files import replacing
from foldwise.report.content import gather
from foldwise.report.page import render
from foldwise.report.run import FinishedRun


def write_report(run: FinishedRun, folder: Path) -> dict[str, Any]:
    with redirect_stdout(sys.stderr):  # outside estimators like to print
        content = gather(run)
    # The round trip leaves plain Python values, with None for NaN, which JSON does not allow.
    loose = json.dumps(content, default=lambda array: array.tolist())
    report = json.loads(loose, parse_constant=lambda _: None)
    texts = {
        "report.json": json.dumps(report, indent=1, ensure_ascii=False) + "\n",
        "report.html": render(report),
    }
    for name, text in texts.items():
        with replacing(folder / name) as stream:
            stream.write(text.encode(errors="replace"))  # a path need not be valid UTF-8
    return report
