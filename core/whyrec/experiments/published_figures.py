"""Figures as the papers print them. They were measured on other data, and are never mixed with ours."""

import pandas as pd

BRIE_PAPER = "Paz-Ruza et al., Sustainable Transparency on Recommender Systems, Table 2"
TSETLIN_PAPER = "Borgersen et al., A Comparison Between Tsetlin Machines and Deep Neural Networks, Table 2"

# Recall@10, NDCG@10 and MAUC for random, centroid, elvis, mf-elvis and brie.
_CITIES = {
    "Gijón": [
        (0.373, 0.185, 0.487),
        (0.464, 0.218, 0.546),
        (0.521, 0.262, 0.596),
        (0.538, 0.285, 0.592),
        (0.607, 0.333, 0.643),
    ],
    "Barcelona": [
        (0.409, 0.186, 0.502),
        (0.443, 0.219, 0.554),
        (0.597, 0.327, 0.631),
        (0.557, 0.293, 0.596),
        (0.630, 0.368, 0.663),
    ],
    "Madrid": [
        (0.374, 0.171, 0.499),
        (0.420, 0.203, 0.557),
        (0.572, 0.314, 0.638),
        (0.528, 0.279, 0.601),
        (0.612, 0.348, 0.673),
    ],
    "New York": [
        (0.374, 0.168, 0.502),
        (0.431, 0.217, 0.563),
        (0.553, 0.304, 0.637),
        (0.516, 0.276, 0.602),
        (0.598, 0.341, 0.677),
    ],
    "Paris": [
        (0.459, 0.209, 0.502),
        (0.499, 0.245, 0.557),
        (0.643, 0.352, 0.630),
        (0.606, 0.323, 0.596),
        (0.669, 0.391, 0.666),
    ],
    "London": [
        (0.342, 0.155, 0.500),
        (0.400, 0.200, 0.562),
        (0.530, 0.293, 0.629),
        (0.531, 0.267, 0.597),
        (0.563, 0.318, 0.665),
    ],
}

BRIE_TABLES = {
    city: pd.DataFrame(
        rows, ["random", "centroid", "elvis", "mf-elvis", "brie"], ["recall@10", "ndcg@10", "mauc"]
    )
    for city, rows in _CITIES.items()
}

# On H&M's data, by the paper's own variant of MAP.
TSETLIN_TABLE = pd.DataFrame.from_dict(
    {
        "mlp": (0.0219, 0.0291, 0.0409),
        "tsetlin-paper": (0.0215, 0.0449, 0.0554),
        "logistic": (0.0138, 0.0318, 0.0410),
        "tree": (0.0152, 0.0232, 0.0232),
        "svm": (0.0127, 0.0303, 0.0410),
        "gbdt": (0.0207, 0.0368, 0.0455),
    },
    orient="index",
    columns=["paper_map@1", "paper_map@12", "paper_map@100"],
)
