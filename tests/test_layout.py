"""What the import rules cannot say: no circle among modules, and no page that reaches inside a run."""

import re
from graphlib import TopologicalSorter

import grimp

from tests.support.browser import ROOT


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("whyrec", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)


def test_no_page_reaches_into_a_runs_model():
    pages = [*ROOT.glob("app/**/*.py"), *ROOT.glob("pages/*.py")]
    inside = re.compile(r"\.(recommender|ranker|model_class|manifest)\b")
    assert len(pages) > 50 and not [page.name for page in pages if inside.search(page.read_text("utf-8"))]
