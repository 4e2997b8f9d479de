"""Our models pass the checks, and each check catches its own fault."""

import numpy as np
import pytest

import whyrec
from tests.support.own_models import ById, Saved
from whyrec.plugins.discovery import PURCHASE_MODELS

SMALL = {"tsetlin": {"epochs": 1}, "gbdt": {"trees": 20}, "als": {"factors": 16, "epochs": 5}}


@pytest.mark.parametrize("name", sorted(PURCHASE_MODELS.built_in))
def test_our_own_models_pass(name):
    assert set(whyrec.check_model(name, **SMALL.get(name, {}))["result"]) == {"passed"}


def test_a_limit_is_reported_and_is_no_failure():
    results = " ".join(whyrec.check_model(ById)["result"])
    assert "lacks save or load" in results and "another customer's id" in results


def noisy(self, purchases, items):
    Saved.fit(self, purchases, items)
    self.weights += np.random.default_rng().random(self.weights.shape) / 10


def forgetful(cls, folder):
    model = Saved.load(folder)
    model.weights *= 2
    return model


@pytest.mark.parametrize(
    ("members", "check"),
    [
        ({"score": lambda *given: -Saved.score(*given)}, "better than chance"),
        ({"score": lambda self, rows, who: Saved.score(self, rows, who.sort_values())}, "any company"),
        ({"fit": noisy}, "same seed"),
        ({"load": classmethod(forgetful)}, "saved and loaded"),
        (
            {"score": lambda self, rows, who: Saved.score(self, rows, who) * [[1 + 0 * len(rows.iloc[0])]]},
            "empty history",
        ),
    ],
)
def test_a_fault_is_caught(members, check):
    with pytest.raises(whyrec.ModelError, match=f"'Faulty' failed.*{check}"):
        whyrec.check_model(type("Faulty", (Saved,), members))
