from dataclasses import replace

import numpy as np
import pytest
from studies import study_of, table_of

from foldwise.report.analyses.comparison import Comparison, without_features
from foldwise.training.candidates import Candidate


def coin_study(rows, **options):
    return study_of(table_of({"x": np.zeros(rows)}), np.arange(rows) % 2, **options)


def entry_wrong_on(study, wrong, name="entry"):
    labels = (study.y ^ wrong)[study.oof_rows]
    return Candidate(name, {}, None, [], None, labels, np.mean(~wrong), 0.0)


@pytest.mark.parametrize(("rows", "repeats"), [(1000, 1), (1000, 4), (250_000, 1)])
def test_the_interval_is_the_binomial_one_whatever_the_repeats(rows, repeats):
    study = coin_study(rows, repeats=repeats)
    entry = entry_wrong_on(study, np.arange(rows) % 5 == 0)
    low, high = Comparison(study).entry(entry)["interval"]
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(0.8 * 0.2 / rows), rel=0.12)
    assert low < 0.8 < high


def test_a_group_is_one_draw_however_many_rows_it_has():
    group = np.arange(4000) // 20
    study = coin_study(4000, key=group, group="household")
    low, high = Comparison(study).entry(entry_wrong_on(study, group % 5 == 0))["interval"]
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(0.8 * 0.2 / 200), rel=0.12)


def test_a_metric_without_sums_is_resampled_on_a_sample_and_scaled_to_the_whole():
    rows = 90_000
    y = np.random.default_rng(0).random(rows)
    study = study_of(table_of({"x": np.zeros(rows)}), y, "mae")
    study = replace(
        study, metric=replace(study.metric, tally=None, function=lambda y, *_: y.mean())
    )
    entry = Candidate("zero", {}, None, [], None, np.zeros(rows), y.mean(), 0.0)
    low, high = Comparison(study).entry(entry)["interval"]
    assert (high - low) / 2 == pytest.approx(1.96 * y.std() / np.sqrt(rows), rel=0.15)


def test_as_many_new_rows_widen_it_by_the_root_of_two():
    study = coin_study(1000)
    entry, comparison = entry_wrong_on(study, np.arange(1000) < 200), Comparison(study)
    ratio = np.ptp(comparison.on_new_rows(entry, 1000)) / np.ptp(
        comparison.entry(entry)["interval"]
    )
    assert ratio == pytest.approx(2**0.5)


def test_a_gap_is_judged_on_the_same_rows():
    study, row = coin_study(1000), np.arange(1000)
    best = entry_wrong_on(study, row < 200, "best")
    always_worse = entry_wrong_on(study, row < 215, "always worse")
    wrong_elsewhere = entry_wrong_on(study, row >= 785, "wrong elsewhere")
    gaps = [Comparison(study).gap(best, other) for other in (always_worse, wrong_elsewhere)]
    assert [gap["lead"] for gap in gaps] == pytest.approx([0.015, 0.015])
    assert [gap["real"] for gap in gaps] == [True, False]


def test_without_features_is_the_classes_entropy():
    assert without_features(coin_study(100)) == pytest.approx((np.log(2), 0.5))


@pytest.mark.parametrize(("metric", "expected"), [("rmse", 10**0.5), ("mae", 2.2)])
def test_without_features_an_amount_gets_the_metrics_best_constant(metric, expected):
    y = np.tile([1, 2, 3, 4, 10], 20)
    study = study_of(table_of({"x": np.zeros(100)}), y, metric)
    assert without_features(study)[1] == pytest.approx(expected)
