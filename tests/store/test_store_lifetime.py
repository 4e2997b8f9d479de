"""Any order of the things that change a store leaves it sound."""

import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import whyrec
from tests.support import samples, stores
from whyrec.data.dataset_info import BUILTIN_NAMES
from whyrec.store import datasets

SETTINGS = {
    "tsetlin": {"clauses": 10, "lasso": 0.1, "epochs": 1},
    "tsetlin-paper": {"clauses": 6, "epochs": 2},
}
VERSIONS = [samples.shop_tables(seed, customers=12, items=9) for seed in range(3)]
names, versions = st.sampled_from(["north", "south"]), st.sampled_from(range(len(VERSIONS)))
# A choice among whatever there is at the time.
choices = st.integers(0, 5)
has_runs = precondition(lambda self: self.runs)


def pick(things, choice):
    return list(things)[choice % len(things)]


def scores(run):
    return run.recommend(["c001", "c002"], 100).to_dict("list")


class Store(RuleBasedStateMachine):
    """`runs` has the stored runs and the previews, and `seen` the scores that each id first gave."""

    def __init__(self):
        super().__init__()
        self.outer, self.folder = os.environ["WHYREC_HOME"], Path(tempfile.mkdtemp())
        os.environ["WHYREC_HOME"] = str(self.folder)
        self.datasets, self.runs, self.stored, self.seen, self.scenarios = {}, {}, set(), {}, {}

    def teardown(self):
        os.environ["WHYREC_HOME"] = self.outer
        shutil.rmtree(self.folder)

    def got(self, run, expected=None, stored=True):
        """Equal recipes give equal scores, by whichever way they were reached."""
        found = scores(run)
        assert self.seen.setdefault(run.id, found) == found == (expected or found)
        self.runs[run.id] = run
        if stored:
            self.stored.add(run.id)

    def lost(self, is_gone):
        self.runs = {name: run for name, run in self.runs.items() if not is_gone(run)}
        self.stored &= self.runs.keys()
        self.scenarios = {name: run for name, run in self.scenarios.items() if run in self.stored}

    @initialize(model=st.sampled_from(list(SETTINGS)))
    def begin(self, model):
        self.import_or_replace("north", 0, False)
        self.train(0, model, False)

    @rule(name=names, version=versions, replace=st.booleans())
    def import_or_replace(self, name, version, replace):
        try:
            whyrec.import_purchases(name, *VERSIONS[version], history=2, replace=replace)
        except whyrec.DataError:
            assert not replace and self.datasets[name] != version
        else:
            assert replace or self.datasets.get(name, version) == version
            self.datasets[name] = version

    @precondition(lambda self: self.datasets)
    @rule(choice=choices, model=st.sampled_from(list(SETTINGS)), force=st.booleans())
    def train(self, choice, model, force):
        name = pick(self.datasets, choice)
        self.got(whyrec.train(name, model, force=force, catalogue=4, validation=False, **SETTINGS[model]))

    @has_runs
    @rule(choice=choices, which=choices, weight=st.sampled_from([0, 2.5]), store=st.booleans())
    def preview_or_edit(self, choice, which, weight, store):
        run = pick(self.runs.values(), choice)
        item = run.catalogue[0]
        before = run.clauses(item).set_index("clause")["text"].to_dict()
        if not before:
            return
        edit = whyrec.ClauseEdit(pick(before, which), weight, item)
        preview = run.preview(edit)
        self.got(whyrec.edit_clauses(run, edit) if store else preview, scores(preview), store)
        after = self.runs[preview.id].clauses(item).set_index("clause")["text"].to_dict()
        assert after == {name: text for name, text in before.items() if weight or name != edit.clause}

    @has_runs
    @rule(choice=choices, which=choices)
    def add_or_remove_an_item(self, choice, which):
        run, item = pick(self.runs.values(), choice), f"i{which:02}"
        if item not in run.catalogue:
            self.got(whyrec.add_item(run, item))
        elif len(run.catalogue) > 1:
            self.got(whyrec.remove_item(run, item))

    @precondition(lambda self: self.stored)
    @rule(choice=choices)
    def save_a_scenario(self, choice):
        run_id = pick(sorted(self.stored), choice)
        self.scenarios[whyrec.save_scenario(whyrec.Scenario(run_id, "c001", None, whyrec.Edit("blank")))] = (
            run_id
        )

    @precondition(lambda self: self.stored)
    @rule(choice=choices)
    def delete_a_run(self, choice):
        run_id = pick(sorted(self.stored), choice)
        whyrec.delete_run(run_id)
        self.lost(lambda run: run.id == run_id or run.path.name == run_id)

    @precondition(lambda self: self.datasets)
    @rule(choice=choices)
    def delete_a_dataset(self, choice):
        name = pick(self.datasets, choice)
        whyrec.delete_dataset(name)
        del self.datasets[name]
        self.lost(lambda run: run.dataset == name)

    @invariant()
    def all_that_is_listed_opens(self):
        stores.restart()
        infos = [info for info in whyrec.list_datasets() if info.name not in BUILTIN_NAMES]
        assert {info.name for info in infos} == set(self.datasets)
        assert all(len(datasets.open_dataset(info).purchases) for info in infos)
        listed = whyrec.list_runs()
        assert set(listed["id"]) == self.stored and set(listed["problem"]) <= {""}
        for run_id in self.stored:
            assert scores(whyrec.open_run(run_id)) == self.seen[run_id]
        assert {name: whyrec.open_scenario(name).run for name in self.scenarios} == self.scenarios

    @invariant()
    def nothing_else_is_on_disk(self):
        wanted = {f"names/{name}.json" for name in self.datasets}
        wanted |= {f"scenarios/{name}.json" for name in self.scenarios}
        wanted |= {f"runs/{name}" for name in self.stored}
        wanted |= {f"datasets/{name}" for name in stores.needed_contents()}
        assert {"/".join(Path(file).parts[:2]) for file in stores.leftovers(self.folder)} == wanted


TestStore = Store.TestCase
TestStore.settings = settings(max_examples=15, stateful_step_count=14)
