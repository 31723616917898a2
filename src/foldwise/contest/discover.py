"""Finding a contest's files by their usual names."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.reading.formats import Source
from foldwise.reading.sources import PACKED, File, files_in, items_in, unpacked_name
from foldwise.reading.spelling import listed

ROLES = ("train", "test", "labels", "sample", "extra")
_FORMATS = {"csv", "tsv", "txt", "parquet", "pq", "libsvm", "svm", "svmlight", "dat", "xlsx", "xls"}
_TABLE_SUFFIXES = _FORMATS | {"", "data", "train", "test", "t", "tr"}
_LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
_ANSWER_WORDS = {"solution", "solutions", "answer", "answers", "oof"}
_PROSE_WORDS = {"readme", "license", "makefile", "requirements", "names", "dictionary"}
_PROSE_WORDS |= {"description", "descriptions"}
_SAMPLE_WORDS = {"sample", "example", "template", "format", "benchmark", "baseline", "dummy"}
_ENTRY_WORDS = {"entry", "sub", "subm", "output", "prediction", "predictions", "result"}
_SUBFOLDERS = {"train", "training", "test", "testing", "data", "input", "inputs"}


@dataclass(frozen=True)
class Files:
    """`twin` is the training set in its other form, raw or processed; only its header is read.

    `others` are tables with no role, which may be side tables. `unused` ones are never opened.
    """

    train: Source
    test: Source | None
    labels: Source | None
    sample: Source | None
    extra: Source | None
    twin: File | None
    others: list[File]
    unused: list[File]

    def paths(self) -> dict[str, File]:
        """The files, but not the DataFrames, by role."""
        tables = {role: getattr(self, role) for role in ROLES}
        return {role: file for role, file in tables.items() if isinstance(file, File)}


def contest_files(source: Path | pd.DataFrame) -> list[File] | None:
    """The files of a folder or a zip, or None if `source` is a lone table."""
    if isinstance(source, pd.DataFrame):
        return None
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Check the path.")
    if not source.is_dir() and source.suffix.lower() != ".zip":
        return None
    files = _files_near(source)
    zips = [file for file in files if file.suffix.lower() == ".zip"]
    if len(zips) == 1 and not any(_role(file) for file in files if file not in zips):
        inside = _files_near(zips[0])  # a download that was never unpacked
        return [file for file in files if file not in zips] + inside
    return files


def _files_near(folder: File) -> list[File]:
    """The folder's files, and those of a subfolder such as test/ that have a role left open."""
    items = items_in(folder)
    files = [item for item in items if item.is_file()]
    filled = {None, *map(_role, files)} - {"other"}
    subfolders = [item for item in items if item.is_dir() and item.name.lower() in _SUBFOLDERS]
    for subfolder in subfolders:
        tables = list(filter(_is_table, files_in(subfolder)))
        unwanted = filled | ({"other"} if len(tables) > 1 else set())  # such as a file for each row
        files += [file for file in tables if _role(file) not in unwanted]
    return files


def find_files(
    source: Path | pd.DataFrame, settings: Settings, frames: Mapping[str, pd.DataFrame]
) -> Files:
    if unknown := set(frames) - set(ROLES[1:]):
        raise InputError(f"Unknown tables {listed(unknown)}. Give {listed(ROLES[1:])}.")
    files = contest_files(source)
    chosen: dict[str, Source | None] = dict(frames)
    for role in ROLES:
        if (name := getattr(settings, role)) is not None and role not in chosen:
            chosen[role] = _named(name, source, files or [])
    if files is None:
        chosen.setdefault("train", source)
    else:
        _discover(str(source), files, settings.form, chosen)
    train = chosen["train"]
    assert train is not None
    labels, spare = chosen.get("labels"), _spare(files or [], chosen)
    if files is None:
        folders = {file.parent for file in (train, labels) if isinstance(file, Path)}
        files = [file for folder in sorted(folders) for file in folder.glob("*[Tt]rain*")]
    twin = None if isinstance(train, pd.DataFrame) else _twin(train, files)
    others = [file for file in spare if _role(file) == "other"]
    unused = [file for file in spare if file not in others]
    test, sample, extra = (chosen.get(role) for role in ("test", "sample", "extra"))
    return Files(train, test, labels, sample, extra, twin, others, unused)


def _spare(files: list[File], chosen: Mapping[str, Source | None]) -> list[File]:
    """The tables that have no role, not counting packed copies of others."""
    taken = {_identity(file) for file in chosen.values() if isinstance(file, File)}
    names = {file.name for file in files}
    return [
        file
        for file in files
        if _is_table(file) and _identity(file) not in taken
        if not (file.suffix in PACKED and file.stem in names)
    ]


def _identity(file: File) -> str:
    return str(file.resolve() if isinstance(file, Path) else file)


def _named(name: str, source: Path | pd.DataFrame, files: list[File]) -> File:
    """A name is looked for in the contest, then from the working folder."""
    if inside := [file for file in files if file.name == name]:
        return inside[0]
    if isinstance(source, Path) and source.is_dir() and (source / name).is_file():
        return source / name
    return Path(name).expanduser()


def _discover(
    folder: str, files: list[File], form: str | None, chosen: dict[str, Source | None]
) -> None:
    found: dict[str | None, list[File]] = defaultdict(list)
    for file in _spare(files, chosen):
        found[_role(file)].append(file)
    if "train" not in chosen:
        not_prose = [file for file in found["other"] if file.suffix != ".txt"]
        trains = found["train"] or not_prose or found["other"]
        in_form = [file for file in trains if _is_processed(file) == (form == "processed")]
        if not (candidates := in_form if form else in_form or trains):
            raise InputError(
                f"{folder}: has no {form + ' ' if form else ''}training file, such as "
                f"{'X_train' if form == 'processed' else 'train.csv'}. Name it with --train."
            )
        chosen["train"] = _only(folder, "train", candidates)
    train = chosen["train"]
    processed = not isinstance(train, pd.DataFrame | None) and _is_processed(train)
    in_form = [file for file in found["test"] if _is_processed(file) == processed]
    both_forms = any(_is_processed(file) != processed for file in found["train"])
    found["test"] = in_form if in_form or both_forms else found["test"]
    samples = [file for file in found["sample"] if {"sample", "example"} & set(_words(file))]
    found["sample"] = samples or found["sample"]
    for role in ROLES[1:]:
        if role not in chosen and found[role]:
            chosen[role] = _only(folder, role, found[role])


def _only(folder: str, role: str, files: list[File]) -> File:
    """The one candidate, not counting train_extra.csv beside train.csv."""
    plain = [file for file in files if set(_words(file)) <= {role, *_FORMATS}]
    if len(plain) == 1 or len(files) == 1:
        return (plain or files)[0]
    raise InputError(
        f"{folder}: {listed([file.name for file in files])} could each be the {role} file. "
        f"Choose with --{role}."
    )


def _twin(train: File, files: list[File]) -> File | None:
    twins = [
        file
        for file in files
        if _role(file) == "train"
        and _is_processed(file) != _is_processed(train)
        and set(_words(file)) <= {"x", "train", *_FORMATS}
    ]
    return min(twins, key=lambda file: file.name, default=None)


def _words(file: File) -> list[str]:
    name = re.sub(r"([a-z])([A-Z])", r"\1 \2", unpacked_name(file)).lower()
    name = re.sub(r"(train(?:ing)?|test(?:ing)?)(?=set|data)|^([xy])(?=train|test)", r"\1\2 ", name)
    name = re.sub(r"^(sample|example)", r"\1 ", name)
    name = name.replace("训练", " train ").replace("测试", " test ").replace("提交", " submit ")
    return re.findall(r"[^\W\d_]+", re.sub(r"(train|test)ing\b", r"\1", name.replace("_", " ")))


def _is_processed(file: File) -> bool:
    return "x" in _words(file)


def _is_table(file: File) -> bool:
    suffix = Path(unpacked_name(file)).suffix.lower().removeprefix(".")
    return suffix in _TABLE_SUFFIXES and not _PROSE_WORDS.intersection(_words(file))


def _role(file: File) -> str | None:
    """A role, "other" for a table whose name says nothing, or None for a file never to open."""
    if not _is_table(file):
        return None
    words, suffix = set(_words(file)), Path(unpacked_name(file)).suffix.lower()
    if words & _SAMPLE_WORDS and words & _ENTRY_WORDS:
        return "sample"
    if words & _ANSWER_WORDS:
        return "sample" if words & {"sample", "example"} else None
    if words & {"submission", "submissions", "submit"} or words - _FORMATS == {"sample"}:
        return "sample"
    has_labels = bool(words & _LABEL_WORDS) and not words & {"no", "without", "with"}
    if "test" in words or suffix == ".t":
        return None if has_labels else "test"
    if has_labels:
        return "labels"
    return "train" if "train" in words or suffix == ".tr" else "other"
