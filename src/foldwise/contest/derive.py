"""Writing a raw contest again in the course's processed form: X_train, Y_train and X_test."""

import csv
import io
import tomllib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foldwise.columns.levels import find_levels, look_up
from foldwise.contest.config import resolve_settings
from foldwise.contest.discover import find_files
from foldwise.contest.load import load_contest
from foldwise.contest.shape import EntryShape
from foldwise.errors import InputError
from foldwise.files import replacing
from foldwise.reading.formats import read_text_table
from foldwise.reading.matching import match_columns
from foldwise.reading.notation import read_numbers

# Optional: for each column, levels that no row has but that still get an indicator.
ABSENT_LEVELS = "absent_levels.toml"


def write_processed(folder: Path) -> list[Path]:
    """Numbers keep their name. A category becomes one 0/1 column a level, named " level"."""
    settings = resolve_settings(folder, {"form": "raw", "side_tables": False})
    contest = load_contest(folder, settings)
    schema, files = contest.schema, find_files(folder, settings, {})
    if files.test is None or contest.test_ids is None or schema.first_index is not None:
        raise InputError(f"{folder}: needs a raw training table and a test table. Add them.")
    train, test = (
        read_text_table(file, settings.encoding, schema.header)
        for file in (files.train, files.test)
    )
    in_test = match_columns(schema.names, test.file, schema.header, schema.targets)
    listing = folder / ABSENT_LEVELS
    absent = tomllib.loads(listing.read_text("utf-8")) if listing.exists() else {}

    wholes = [
        made for made in schema.derivations.values() if made.step in ("number", "text", "code")
    ]
    header = ["id"]
    outputs = [[pa.array(contest.train_ids)], [pa.array(contest.test_ids)]]
    for place, made in sorted({made.places[0]: made for made in wholes}.items()):
        columns = [train.column(place), test.column(in_test[place])]
        if made.step == "number":
            header.append(schema.names[place])
            for output, column in zip(outputs, columns, strict=True):
                output.append(pa.array(read_numbers(column, made), from_pandas=True))
            continue
        unused = np.array(absent.get(schema.names[place], []), object)
        values = np.concatenate([*(column.values for column in columns), unused])
        levels = find_levels(values, np.ones(len(values)))
        header += [f" {level}" for level in levels]
        for output, column in zip(outputs, columns, strict=True):
            codes = look_up(column.values, levels)[column.rows]
            output += [pa.array((codes == code).view(np.uint8)) for code in range(len(levels))]

    csv.writer(first_line := io.StringIO(), lineterminator="\n").writerow(header)
    paths = [folder / name for name in ("X_train", "X_test", "Y_train")]
    for path, output in zip(paths, outputs, strict=False):
        with replacing(path) as stream:  # Arrow writes millions of cells far faster than pandas
            stream.write(first_line.getvalue().encode())
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(output, header), stream, options)
    digits = [str(number) for number in range(len(contest.task.classes))]
    with replacing(paths[2]) as stream:
        shape = EntryShape("id", ["label"], digits, "label" if digits else "amount")
        shape.write(stream, contest.train_ids, contest.y)
    return paths
