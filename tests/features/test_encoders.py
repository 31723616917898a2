from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from studies import table_of
from toy_contests import toy_table

from foldwise.columns.table import UNSEEN
from foldwise.features import access, rich
from foldwise.features import encoder as encoder_module
from foldwise.features.encoder import Encoder
from foldwise.features.plain import fit_plain
from foldwise.features.terms import Ramps
from foldwise.models.matrices import dense


def fit_rich(table, y):
    return rich.fit_rich(table, y[:, None].astype(np.float32))


FITTERS = {"plain": lambda table, y: fit_plain(table), "rich": fit_rich}
each_feature_set = pytest.mark.parametrize("fit", FITTERS.values(), ids=FITTERS)


def named_matrix(encoder, table):
    return pd.DataFrame(dense(encoder.transform(table)), columns=encoder.names(table.columns))


def mixed_table():
    numbers = {"x": [1, 2, np.nan, 9], "mostly 5": [5, 5, 5, 7], "same": [0.1] * 4}
    return table_of(numbers | {"blank": [np.nan] * 4}, {"c": [0, 0, 1, 0], "only": [0] * 4})


def test_plain_features_are_z_scores_up_to_a_shift():
    raw = named_matrix(fit_plain(mixed_table(), normalize=False), mixed_table())
    assert raw.to_dict("list") == {
        "x": [1, 2, 4, 9],
        "mostly 5": [5, 5, 5, 7],
        "c = 0": [1, 1, 0, 1],
        "c = 1": [0, 0, 1, 0],
    }
    scaled = named_matrix(fit_plain(mixed_table()), mixed_table())
    pd.testing.assert_frame_equal(scaled - scaled.mean(), (raw - raw.mean()) / raw.std(ddof=0))


def test_an_unseen_level_has_no_plain_indicator():
    table = mixed_table()
    encoder = fit_plain(table)
    table.codes[3, 0] = UNSEEN
    first, second, unseen = named_matrix(encoder, table).loc[[0, 2, 3], ["c = 0", "c = 1"]].values
    assert unseen.tolist() == [second[0], first[1]]


@each_feature_set
def test_storage_and_blocks_of_rows_change_no_value(fit, monkeypatch):
    table, y = toy_table()
    encoder = fit(table, y)
    expected = replace(encoder, dense=True).transform(table)
    monkeypatch.setattr(encoder_module, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(access, "_SLAB_CELLS", 1)
    assert fit(table, y).scale.tolist() == encoder.scale.tolist()
    for is_dense in (True, False):
        assert (dense(replace(encoder, dense=is_dense).transform(table)) == expected).all()
    stored = replace(encoder, dense=False).transform(table)
    assert sparse.csr_array((stored.data, stored.indices, stored.indptr)).has_canonical_format
    assert len(encoder.names(table.columns)) == len(encoder.sources(table.columns))
    assert len(encoder.names(table.columns)) == expected.shape[1]
    np.testing.assert_array_equal(table.numbers, toy_table()[0].numbers)


@each_feature_set
def test_a_sparse_table_gives_the_same_features_up_to_a_shift(fit):
    numbers = sparse.random_array((200, 5), density=0.3, random_state=0, format="csr")
    table = table_of(dict(zip("abcde", numbers.toarray().T, strict=True)))
    ours, expected = (
        named_matrix(fit(one, np.arange(200) % 2), one)
        for one in (replace(table, numbers=numbers), table)
    )
    pd.testing.assert_frame_equal(ours - ours.mean(), expected - expected.mean())


@each_feature_set
def test_thousands_of_levels_stay_sparse(fit):
    rows = np.arange(12_000)
    table = table_of({"x": rows % 2}, {"code": rows // 2})
    X = fit(table, rows % 2).transform(table)
    assert sparse.issparse(X)
    assert X.shape[1] > 6000
    assert X.nnz <= 2 * len(rows)


@each_feature_set
@pytest.mark.parametrize("unit", [2.0**-600, 2.0**-60, 2.0**60, 2.0**600])
@pytest.mark.filterwarnings("error")
def test_the_unit_of_a_number_does_not_matter(fit, unit):
    table, y = toy_table()
    rescaled = replace(table, numbers=table.numbers * unit)
    expected = dense(fit(table, y).transform(table))
    np.testing.assert_allclose(dense(fit(rescaled, y).transform(rescaled)), expected, atol=1e-9)


@each_feature_set
def test_a_spread_too_small_to_divide_by_leaves_the_matrix_finite(fit):
    table = table_of({"x": np.arange(50) * 1e-312, "y": np.arange(50)})
    assert np.isfinite(dense(fit(table, np.arange(50) % 2).transform(table))).all()


def test_ramps_climb_between_their_knots_and_are_zero_at_the_usual_value():
    table = table_of({"x": [-5, 0, 1, 2, 4, 50, np.nan]})
    heights = Encoder([Ramps(0, np.array([0.0, 2, 10]), usual=1.0)], np.ones(2)).transform(table)
    heights = heights.toarray()
    assert heights[:, 0].tolist() == [-0.5, -0.5, 0, 0.5, 0.5, 0.5, 0]
    assert heights[:, 1].tolist() == [0, 0, 0, 0, 0.25, 1, 0]


def test_rich_features_mark_blanks_repeated_values_and_rare_levels():
    x = np.random.default_rng(0).uniform(0, 100, 1300)
    x[:30], x[30:60] = np.nan, 42.5
    table = table_of({"x": x}, {"c": [*np.arange(290) % 3, *range(3, 1013)]})
    encoder = fit_rich(table, np.arange(1300) % 2)
    table.codes[0, 0] = UNSEEN
    X = named_matrix(encoder, table)
    assert np.flatnonzero(X["x is missing"]).tolist() == list(range(30))
    assert np.flatnonzero(X["x = 42.5"]).tolist() == list(range(30, 60))
    is_rare = X["c is rare"] + 1  # being the usual case here, it is stored as x - 1
    assert np.flatnonzero(is_rare).tolist() == [0, *range(290, 1300)]


def test_among_few_levels_even_one_row_has_its_own_indicator():
    table = table_of({"constant": np.ones(22)}, {"c": [0, 1] * 10 + [2, 3]})
    X = named_matrix(fit_rich(table, np.arange(22) % 2), table)
    assert X.sum().tolist() == [10, 10, 1, 1]


def test_rich_features_are_flat_beyond_the_training_range():
    x = np.linspace(-1, 1, 200)
    encoder = fit_rich(table_of({"x": x}), np.arange(200) % 2)
    far, ends = (encoder.transform(table_of({"x": [-end, end]})) for end in (1e9, 1))
    assert (far == ends).all()
