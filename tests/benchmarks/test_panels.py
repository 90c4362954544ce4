import numpy as np
import pandas as pd

from benchmarks import panels


def test_a_linkage_is_usable_and_hides_its_truth():
    panel = panels.rwm()
    linkage = panel.linked(without=panel.spared)
    candidates, true = linkage.candidates, linkage.all_matches

    compared = {f"gamma_{field}" for field in panel.comparisons if field not in panel.spared}
    assert set(candidates) == {"a", "b", "match_weight", "match_probability", *compared}
    assert not candidates.duplicated(["a", "b"]).any()
    assert 300 < len(linkage.found_matches) < min(len(linkage.a), len(linkage.b))
    assert linkage.is_match(linkage.naive_links).mean() > 0.4

    places = linkage.a.index.get_indexer(true.a), linkage.b.index.get_indexer(true.b)
    assert abs(np.corrcoef(*places)[0, 1]) < 3 / np.sqrt(len(true))
    for file, again in zip((linkage.a, linkage.b), panel.files(), strict=True):
        pd.testing.assert_frame_equal(file, again)
        assert file.entity.is_unique
    for rows, cols in linkage.tables:
        assert all(2 <= size <= 8 for size in linkage.table(true, rows, cols).shape)
