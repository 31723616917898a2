"""Writing a raw contest again in the course's processed form: X_train, Y_train and X_test."""

import tomllib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foldwise.contest.column import Column
from foldwise.contest.config import resolve_settings
from foldwise.contest.discover import find_files
from foldwise.contest.encode import match_columns
from foldwise.contest.levels import find_levels, look_up
from foldwise.contest.load import load_contest
from foldwise.contest.shape import EntryShape, csv_cells
from foldwise.contest.text import read_text_table
from foldwise.errors import InputError
from foldwise.files import replacing

# Optional: for each column, levels that no row has but that still get an indicator.
ABSENT_LEVELS = "absent_levels.toml"


def write_processed(folder: Path) -> list[Path]:
    """Numbers keep their name. A category becomes one 0/1 column a level, named " level"."""
    settings = resolve_settings(folder, {"form": "raw"})
    contest = load_contest(folder, settings)
    schema, files = contest.schema, find_files(folder, settings, {})
    if files.test is None or contest.test_ids is None or schema.first_index is not None:
        raise InputError(f"{folder}: needs a raw training table and a test table. Add them.")
    train, test = (
        read_text_table(file, settings.encoding, schema.header)
        for file in (files.train, files.test)
    )
    in_test = match_columns(schema.names, schema.target, schema.header, test.reader)
    listing = folder / ABSENT_LEVELS
    absent = tomllib.loads(listing.read_text("utf-8")) if listing.exists() else {}

    numbers = {recipe.places[0] for recipe in schema.numbers if recipe.step == "number"}
    wholes = [recipe for recipe in schema.categories if recipe.step in ("text", "code")]
    header = ["id"]
    outputs = [[contest.train_ids], [contest.test_ids]]
    for place in sorted(numbers | {recipe.places[0] for recipe in wholes}):
        columns = [Column(train, place), Column(test, in_test[place])]
        if place in numbers:
            header.append(schema.names[place])
            for output, column in zip(outputs, columns, strict=True):
                output.append(pa.array(column.numbers(), from_pandas=True))
            continue
        extra = pa.array(absent.get(schema.names[place], []), pa.string())
        values = pa.concat_arrays([*(column.values for column in columns), extra])
        levels = find_levels(values, np.ones(len(values))).names
        header += [f" {level}" for level in levels]
        for output, column in zip(outputs, columns, strict=True):
            codes = look_up(column.values, levels)[column.rows]
            output += [pa.array((codes == code).view(np.uint8)) for code in range(len(levels))]

    paths = [folder / name for name in ("X_train", "X_test", "Y_train")]
    for path, output in zip(paths, outputs, strict=False):
        with replacing(path) as stream:
            stream.write(",".join(csv_cells(np.array(header)).to_pylist()).encode() + b"\n")
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(output, header), stream, options)
    digits = [str(number) for number in range(len(contest.classes))]
    with replacing(paths[2]) as stream:
        shape = EntryShape("id", ["label"], digits, "label")
        shape.write(stream, contest.train_ids, np.empty((0, 0)), contest.y)
    return paths
