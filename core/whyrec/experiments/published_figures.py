"""Figures as the papers print them. They were measured on other data, and are never mixed with ours."""

import pandas as pd

BRIE_PAPER = "Paz-Ruza et al., Sustainable Transparency on Recommender Systems, Table 2"
TSETLIN_PAPER = "Borgersen et al., A Comparison Between Tsetlin Machines and Deep Neural Networks, Table 2"

# Each list is for these models, in this order.
_MODELS = ["random", "centroid", "elvis", "mf-elvis", "brie"]
_CITIES = {
    "Gijón": {
        "recall@10": [0.373, 0.464, 0.521, 0.538, 0.607],
        "ndcg@10": [0.185, 0.218, 0.262, 0.285, 0.333],
        "mauc": [0.487, 0.546, 0.596, 0.592, 0.643],
    },
    "Barcelona": {
        "recall@10": [0.409, 0.443, 0.597, 0.557, 0.630],
        "ndcg@10": [0.186, 0.219, 0.327, 0.293, 0.368],
        "mauc": [0.502, 0.554, 0.631, 0.596, 0.663],
    },
    "Madrid": {
        "recall@10": [0.374, 0.420, 0.572, 0.528, 0.612],
        "ndcg@10": [0.171, 0.203, 0.314, 0.279, 0.348],
        "mauc": [0.499, 0.557, 0.638, 0.601, 0.673],
    },
    "New York": {
        "recall@10": [0.374, 0.431, 0.553, 0.516, 0.598],
        "ndcg@10": [0.168, 0.217, 0.304, 0.276, 0.341],
        "mauc": [0.502, 0.563, 0.637, 0.602, 0.677],
    },
    "Paris": {
        "recall@10": [0.459, 0.499, 0.643, 0.606, 0.669],
        "ndcg@10": [0.209, 0.245, 0.352, 0.323, 0.391],
        "mauc": [0.502, 0.557, 0.630, 0.596, 0.666],
    },
    "London": {
        "recall@10": [0.342, 0.400, 0.530, 0.531, 0.563],
        "ndcg@10": [0.155, 0.200, 0.293, 0.267, 0.318],
        "mauc": [0.500, 0.562, 0.629, 0.597, 0.665],
    },
}

BRIE_TABLES = {city: pd.DataFrame(figures, _MODELS) for city, figures in _CITIES.items()}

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
