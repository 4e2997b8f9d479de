"""The purchase models. A new one is a class here and a line below."""

from whyrec.purchases.models.baselines import BuyAgain, Popularity
from whyrec.purchases.models.points.card import Card
from whyrec.purchases.models.points.tsetlin import Tsetlin
from whyrec.purchases.models.rivals.lightgbm_model import Gbdt, Tree
from whyrec.purchases.models.rivals.networks import Logistic, Mlp, Svm
from whyrec.purchases.models.tsetlin_paper import TsetlinPaper

MODELS = (Popularity, BuyAgain, TsetlinPaper, Mlp, Logistic, Svm, Tree, Gbdt, Card, Tsetlin)
