"""The table of the true matches, and of links, against the truth of simulated linkages."""

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from benchmarks import designs, populations
from benchmarks.labelled import misallocated
from benchmarks.linkages import intervals
from linkcorr.linkage.simulated import KEY_ERRORS

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)
MATCHES = PAIRS.calibrate()
ROWS = ["sex", "education"]


def surveys(draws, people=30_000, size=3000, regions=4):
    rng = np.random.default_rng(0)
    population = populations.population(people, rng, regions)
    return population, [
        populations.survey_and_register(population, size, rng) for _ in range(draws)
    ]


def linkage_se(result):
    return np.sqrt(result.linkage.variances()).reshape(result.table.shape)


def assert_honest(results, truths):
    """The errors of many draws, in standard errors, have a root mean square near 1."""
    z = [
        ((x.table.to_numpy() - truth) / linkage_se(x))[truth > 5]
        for x, truth in zip(results, truths, strict=True)
    ]
    assert 0.7 < np.sqrt(np.mean(np.concatenate(z) ** 2)) < 1.25


@pytest.fixture(scope="module")
def many_surveys():
    population, linkages = surveys(12)
    return population, [(x, x.pairs.calibrate()) for x in linkages]


def test_a_survey_whose_mix_is_not_the_register_s_with_sex_in_the_key():
    """At the size of a real one: 15,000 of 300,000."""
    people = populations.population(300_000, np.random.default_rng(0))
    scores = designs.tables(lambda rng: populations.survey_and_register(people, 15_000, rng), 2)
    assert scores["linkcorr misallocates"] < 0.3 * scores["usual links misallocate"]
    assert scores["coverage"] >= 0.9


@pytest.mark.parametrize("weights", [None, "w"])
def test_standard_errors_are_the_real_errors(many_surveys, weights):
    results, truths = [], []
    for linkage, matches in many_surveys[1]:
        found = linkage.found_matches
        results.append(matches.correct(ROWS, "job", weights=weights))
        truths.append(
            linkage.table(found, ROWS, "job", weights and linkage.a.w[found.a].to_numpy())
        )
    assert_honest(results, truths)


@pytest.mark.parametrize("option", [{"complete": "a"}, {"recall": 1 - KEY_ERRORS}])
def test_the_table_of_all_matches_allows_for_those_not_found(many_surveys, option):
    results = [matches.correct(ROWS, "job", **option) for _, matches in many_surveys[1]]
    assert_honest(results, [x.table(x.all_matches, ROWS, "job") for x, _ in many_surveys[1]])


@pytest.mark.parametrize("how", ["all", "single", "one_to_one"])
def test_links_keep_their_total_and_go_to_their_true_matches(many_surveys, how):
    results, truths = [], []
    for linkage, _ in many_surveys[1]:
        links = linkage.pairs.select(how)
        results.append(links.correct(ROWS, "job"))
        right = links.index.to_frame(index=False)[["a"]].merge(linkage.all_matches)
        truths.append(linkage.table(right, ROWS, "job"))
        np.testing.assert_allclose(results[-1].table.sum(axis=1), truths[-1].sum(axis=1), 1e-6)
    assert_honest(results, truths)


def test_weighted_percentages_are_honest_for_the_population(many_surveys):
    people, z = many_surveys[0], []
    truth = pd.crosstab([people.sex, people.education], people.job, normalize="index")
    for _, matches in many_surveys[1]:
        shares = matches.correct(ROWS, "job", weights="w", complete="a").proportions("row")
        z.append(((shares.table - truth) / shares.se).to_numpy()[truth > 0.05])
    assert 0.8 < np.sqrt(np.mean(np.square(z))) < 1.2


def test_a_sparse_table_gains_and_so_do_its_sums():
    (linkage,) = surveys(1, 100_000, 5000, regions=40)[1]
    result = linkage.pairs.calibrate().correct([*ROWS, "region"], "job")
    for table, rows, gain in (
        (result, [*ROWS, "region"], 0.7),
        (result.sum_over("region"), ROWS, 0.3),
    ):
        truth = linkage.table(linkage.found_matches, rows, "job")
        before = misallocated(table.observed.to_numpy(), truth)
        assert misallocated(table.table.to_numpy(), truth) < gain * before
        assert intervals(table, truth)["coverage"] >= 0.85


def test_a_variable_that_is_the_key_is_left_as_it_is():
    a, b = (x.assign(decade=x.birth_date.dt.year // 10) for x in (A, B))
    table = lc.Pairs(IDS, a, b).calibrate().correct("decade", "decade").table.to_numpy()
    assert table.sum() == pytest.approx(np.trace(table))


def test_a_cohort_s_deaths_and_risk_ratio():
    rng, results, truths = np.random.default_rng(1), [], []
    for _ in range(10):
        linkage = populations.cohort_and_deaths(15_000, rng)
        results.append(linkage.pairs.calibrate().correct(["age", "exposure"], lc.MATCHED))
        died = linkage.a.index.isin(linkage.found_matches.a)
        truths.append(pd.crosstab([linkage.a.age, linkage.a.exposure], ~died).to_numpy())
    assert list(results[0].table) == ["matched", "unmatched"]
    np.testing.assert_allclose(results[0].table.sum(axis=1), truths[0].sum(axis=1))
    assert_honest(results, truths)
    ratios = [x.risk_ratio(reference="no", event="matched", adjust="age") for x in results]
    assert np.mean([x.values for x in ratios]) == pytest.approx(populations.RISK_RATIO, abs=0.13)
    assert np.mean([x.observed_values for x in ratios]) < populations.RISK_RATIO - 0.25


def test_matched_can_be_the_rows_and_can_be_weighted():
    forwards = MATCHES.correct("education", lc.MATCHED)
    backwards = lc.Pairs(IDS, B, A).calibrate().correct(lc.MATCHED, "education")
    np.testing.assert_allclose(backwards.table.T, forwards.table, atol=0.5)
    weighted = (
        lc.Pairs(IDS, A.assign(w=7.0), B).calibrate().correct("education", lc.MATCHED, weights="w")
    )
    np.testing.assert_allclose(weighted.table, 7 * forwards.table)
    np.testing.assert_allclose(weighted.proportions().se, forwards.proportions().se, rtol=1e-3)


def test_weights_are_not_taken_for_counts():
    plain = MATCHES.correct("education", "income")
    weighted = (
        lc.Pairs(IDS, A, B.assign(w=20)).calibrate().correct("education", "income", weights="w")
    )
    np.testing.assert_allclose(linkage_se(weighted), 20 * plain.se, rtol=1e-4)
    np.testing.assert_allclose(weighted.proportions().se, plain.proportions().se, rtol=1e-3)
    assert "weighted totals, not counts" in weighted.summary()


def test_the_total_is_that_of_the_probabilities_and_the_summary_says_what_was_done():
    frame = IDS.assign(
        mine=np.random.default_rng(0).normal(size=len(IDS)) + 2 * (IDS.id_a == IDS.id_b)
    )
    pairs = lc.Pairs(frame, A, B, score="mine")
    matches, links = pairs.calibrate(), pairs.select("one_to_one")
    result, w = matches.correct("education", "income"), matches.probability
    assert result.table.to_numpy().sum() == pytest.approx(w.sum())
    assert (result.n, result.observed.to_numpy().sum()) == (len(links), len(links))
    assert result.q == pytest.approx(links.q)
    added, dropped = w.drop(links.index).sum(), (1 - w[links.index]).sum()
    for words in (
        "'mine'",
        "true matches among the candidates",
        f"{added:.0f} matches are added and {dropped:.0f} wrong",
    ):
        assert words in result.summary()


def test_blocks_that_the_pairs_cross_come_out_right():
    assert (A.region[IDS.id_a].to_numpy() != B.region[IDS.id_b].to_numpy()).mean() > 0.09
    result = MATCHES.correct("education", "income", blocks="region")
    np.testing.assert_allclose(sum(x.table for x in result.blocks.values()), result.table)
    found = IDS.id_a[IDS.id_a == IDS.id_b]
    for region, own in found.groupby(A.region[found].to_numpy()):
        truth = pd.crosstab(A.education[own], B.income[own].array).to_numpy()
        assert intervals(result.blocks[region], truth)["coverage"] >= 8 / 9
    with pytest.raises(ValueError, match="10% of the links cross the blocks of 'region'"):
        PAIRS.select("all").correct("education", "income", blocks="region", adjust=False)
    only_in_a = lc.Pairs(IDS, A, B.drop(columns="region")).select("all")
    with pytest.raises(ValueError, match="of the rival pairs cross"):
        only_in_a.correct("education", "income", blocks="region", method="E3")


def test_blocks_can_be_several_columns_of_the_other_file():
    b = B.assign(odd=B.index % 2).rename(columns={"region": "part"})
    result = lc.Pairs(IDS, A, b).calibrate().correct("education", "income", blocks=["part", "odd"])
    assert list(result.blocks) == [("north", 0), ("north", 1), ("south", 0), ("south", 1)]
    assert sum(x.n for x in result.blocks.values()) == result.n


def test_a_record_with_a_missing_value_is_left_out_but_still_competes():
    pairs = lc.Pairs(IDS, A.assign(education=A.education.where(A.index > 900)), B)
    kept, dropped = (
        pairs.calibrate().correct("education", "income", missing=x) for x in ("category", "drop")
    )
    np.testing.assert_allclose(dropped.table, kept.table.drop("(missing)"))
    assert dropped.left_out == kept.observed.loc["(missing)"].sum() > 0


def test_a_recall_by_group_scales_each_group():
    pairs = lc.Pairs(IDS[IDS.id_a % 5 < 2], A, B)  # which leaves room for the missed matches
    sheet = pairs.review_sample(300)
    matches = pairs.calibrate(sheet.assign(correct=sheet.a == sheet.b))
    plain = matches.correct(["region", "education"], "income")
    recall = {"north": 0.8, "south": 0.5}
    scaled = matches.correct(["region", "education"], "income", recall=recall, recall_by="region")
    for region, share in recall.items():
        np.testing.assert_allclose(scaled.table.loc[region], plain.table.loc[region] / share)


def test_reweighting_repairs_a_loss_that_depends_on_another_column():
    """Half of the candidates are lost where a column that foretells income says so."""
    a = A.assign(rich=B.income.to_numpy() == "high")
    lost = a.index[a.rich & (a.index % 2 == 0)]
    register = pd.concat([B, B.set_axis(B.index + len(B))])  # whose totals set no bound
    matches = lc.Pairs(IDS[~IDS.id_a.isin(lost)], a, register).calibrate()
    truth = pd.crosstab(A.education, B.income.array).to_numpy()
    blind, told = (
        matches.correct("education", "income", complete="a", reweight_by=x).table.to_numpy()
        for x in (None, "rich")
    )
    np.testing.assert_allclose(told.sum(axis=1), truth.sum(axis=1), rtol=1e-4)
    assert misallocated(told, truth) < 1.5 < 4 < misallocated(blind, truth)


@pytest.mark.parametrize("source", [MATCHES, PAIRS.select("one_to_one")])
def test_the_more_errors_are_assumed_the_further_the_correction_goes(source):
    result = source.correct("education", "income")
    rates = [0, 0.05, 0.12, 0.121, 0.2]
    assumed = [result.assuming(rate) for rate in rates]
    np.testing.assert_allclose([x.error_rate for x in assumed], rates, atol=1e-3)
    shares = [x.proportions().table.iloc[0, 0] for x in assumed]
    assert shares[0] == pytest.approx(result.proportions().observed.iloc[0, 0], abs=1e-3)
    assert (np.diff(shares) > 0).all()
    assert shares[3] - shares[2] < 1e-3


def test_a_stated_q_is_a_constraint_and_an_audit_adds_its_doubt():
    links = PAIRS.select("all")
    own = links.correct("education", "income")
    stated = links.correct("education", "income", q=links.q)
    np.testing.assert_allclose(stated.table, own.table, atol=1)
    perfect = links.correct("education", "income", q=1)
    np.testing.assert_allclose(perfect.table, perfect.observed)
    assert "The pairs themselves give q = 0.81" in perfect.summary()

    audit, step = lc.Audit(160, 200), np.sqrt(0.8 * 0.2 / 200)
    lower, centre, higher = (
        links.correct("education", "income", q=0.8 + x) for x in (-step, 0, step)
    )
    added = links.correct("education", "income", q=audit).se ** 2 - centre.se**2
    assert np.sqrt(added.iloc[0, 0]) == pytest.approx(
        (lower.table - higher.table).iloc[0, 0] / 2, rel=0.4
    )


def test_without_adjusting_wrong_links_are_exchangeable():
    result = PAIRS.select("all").correct("education", "income", q=0.85, adjust=False)
    pd.testing.assert_frame_equal(result.table, lc.correct(result.observed, 0.85).table)


@pytest.mark.parametrize(("sampled", "across"), [("a", 1), ("b", 0)])
def test_links_keep_the_margin_of_the_sampled_file_and_no_other(sampled, across):
    links = lc.Pairs(IDS, A.assign(w=2), B.assign(w=2)).select("all")
    result = links.correct("education", "income", weights="w", sampled=sampled)
    np.testing.assert_allclose(result.table.sum(axis=across), result.observed.sum(axis=across))

    covariance = result.linkage.times(np.eye(9)).reshape(3, 3, 3, 3)
    kept, loose = (np.diag(covariance.sum(axis=(x, x + 2))) for x in (across, 1 - across))
    np.testing.assert_allclose(kept, 0, atol=1e-6)
    assert (loose > 1).all()


def test_in_a_bare_table_it_is_the_other_file_s_margin_that_wrong_links_can_change():
    """A row with nearly all the records has nearly the column totals, and so their noise."""
    a, b = (x.assign(rare=x.index % 50 == 0) for x in (A, B))
    links = lc.Pairs(IDS, a, b).select("all")
    for rows, cols, is_noisier in (("rare", "income", True), ("education", "rare", False)):
        result = links.correct(rows, cols, q=0.8, adjust=False)
        with_both_margins_fixed = lc.correct(result.observed, 0.8)
        widening = (result.se / with_both_margins_fixed.se).iloc[0, 0]
        assert (widening > 2) == is_noisier


def test_an_estimated_q_is_as_doubtful_as_an_audit_with_the_same_standard_error():
    links = PAIRS.select("all")
    q, se = links.q, MATCHES.quality(links).se["precision"]
    size = round(q * (1 - q) / se**2)

    def variance_due_to(source):
        result = links.correct("education", "income", q=source, adjust=False)
        stated = links.correct("education", "income", q=result.q, adjust=False)
        return (result.se**2 - stated.se**2).iloc[0, 0]

    of_an_audit = variance_due_to(lc.Audit(round(q * size), size))
    assert variance_due_to(None) == pytest.approx(of_an_audit, rel=0.01)  # the audit is rounded


def test_kappa_is_the_share_of_the_association_that_wrong_links_keep():
    """For a share of the people, the variable is a function of the key."""
    rng, size = np.random.default_rng(2), 20_000
    key = rng.integers(2 * size, size=size)
    value = np.where(rng.random(size) < 0.7, key % 4, rng.integers(4, size=size))
    file = pd.DataFrame({"entity": np.arange(size), "key": key, "value": value})
    links = populations.joined(file, file, (), rng).pairs.select("all")
    result = links.correct("value", "value")
    assert result.kappa == pytest.approx(0.7**2, abs=0.04)
    assert np.trace(result.table) > 0.98 * result.n
    by_formula = links.correct("value", "value", method="Qinv")
    assert np.trace(by_formula.table) == pytest.approx(result.n, rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recall": 0}, "above 0"),
        ({"recall": 90}, "at most 1"),
        ({"recall": {"north": 0.9}}, "recall_by="),
        ({"recall": {"north": 0.9}, "recall_by": "region"}, "no value for 'south'"),
        ({"recall": 0.9, "complete": "a"}, "not both"),
        ({"reweight_by": "region"}, "needs complete"),
        ({"complete": "survey"}, "one of 'a', 'b'"),
        ({"weights": "w"}, "one file must have 'w'"),
        ({"strata": "region"}, "both files have 'region'"),
        ({"strata": "region", "sampled": "b", "complete": "a"}, "survey design, b"),
        ({"cols": lc.MATCHED, "complete": "a"}, "moot"),
        ({"cols": lc.MATCHED, "recall": 0.5}, "more matches than records"),
        ({"cols": lc.MATCHED, "rows": lc.MATCHED}, "only one"),
        ({"cols": lc.MATCHED, "strata": "income"}, "must be of that file"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        MATCHES.correct(**{"rows": "education", "cols": "income", **options})


def test_matches_do_not_drift_to_the_heavy_records():
    """The association is the opposite among the light ones, but the marks must keep the total."""
    heavy = A.index % 2 == 0
    turned = A.education.cat.rename_categories(["high", "middle", "low"]).astype(str)
    a = A.assign(w=np.where(heavy, 20, 1), education=A.education.astype(str).where(heavy, turned))
    matches = lc.Pairs(IDS, a, B).calibrate()
    w = matches.probability
    total = matches.correct("education", "income", weights="w").table.to_numpy().sum()
    assert total == pytest.approx(w @ a.w[w.index.get_level_values("a")].to_numpy())


def test_a_bare_table_is_not_weighted_by_the_file_of_its_columns():
    links = lc.Pairs(IDS, A, B.assign(w=2)).select("all")
    with pytest.raises(ValueError, match="make the sampled file a"):
        links.correct("education", "income", weights="w", adjust=False)
