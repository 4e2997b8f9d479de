import numpy as np
import pytest
from scipy import stats

import whyrec


def test_the_gap_is_paired_and_the_overlap_and_groups_are_those_of_the_lists():
    current, candidate = whyrec.train("shop", "popularity"), whyrec.train("shop", "buy-again")
    found, gaps = whyrec.compare(current, candidate), candidate.cases["map@12"] - current.cases["map@12"]
    interval = stats.ttest_rel(candidate.cases["map@12"], current.cases["map@12"]).confidence_interval()
    assert found.gap["value"] == pytest.approx(candidate.quality - current.quality)
    assert [found.gap["low"], found.gap["high"]] == pytest.approx(list(interval), abs=0.01)
    assert "would gain" in found.verdict[0] and "would lose" in whyrec.compare(candidate, current).verdict[0]

    ids = found.customers["customer"]
    both = current.recommend(ids, 12, current.test_start).merge(
        candidate.recommend(ids, 12, current.test_start), on=["customer", "item"]
    )
    assert found.overlap == pytest.approx(len(both) / len(ids))
    assert found.customers["gap"].abs().tolist() == sorted(np.abs(gaps), reverse=True)
    regions = found.groups.query("attribute == 'region'").set_index("group")
    assert regions["candidate"].to_dict() == candidate.audit("region").set_index("group")["map@12"].to_dict()
    assert set(regions["winner"]) == {"candidate"}


def test_runs_that_were_tested_differently_are_not_compared():
    with pytest.raises(whyrec.SettingError, match="do not compare"):
        whyrec.compare(whyrec.train("shop", "popularity"), whyrec.train("shop", "popularity", window=20))
