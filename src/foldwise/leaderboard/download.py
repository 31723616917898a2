"""Fetching a Kaggle contest's files, with its metric."""

from pathlib import Path

from foldwise.contest.config import CONFIG_NAME
from foldwise.leaderboard.folders import new_folder
from foldwise.leaderboard.kaggle_client import Kaggle
from foldwise.leaderboard.kaggle_metrics import own_name


def download(competition: str, out: Path | None, timeout: float) -> list[str]:
    """Make the contest's folder, and return lines that describe it."""
    kaggle = Kaggle(competition, timeout)
    folder = out or Path("data", competition)
    with new_folder(folder) as draft:
        kaggle.download(draft)
        lines = [f"Downloaded {competition} into {folder}"]
        if not (draft / CONFIG_NAME).exists():
            lines.append(_keep_metric(kaggle.metric(), draft / CONFIG_NAME))
    return lines


def _keep_metric(kaggle_name: str, config: Path) -> str:
    if metric := own_name(kaggle_name):
        config.write_text(f'metric = "{metric}"\n', "utf-8")
        return f"Metric: {metric}, for Kaggle's {kaggle_name!r}. It is saved in {config.name}."
    said = f"calls the metric {kaggle_name!r}" if kaggle_name else "did not name the metric"
    return f"Kaggle {said}. See the contest's Evaluation page, and give `submit` its --metric."
