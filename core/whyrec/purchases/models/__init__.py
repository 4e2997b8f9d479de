"""The purchase models. A new one is a file here and a line below."""

from whyrec.purchases.models.buy_again import BuyAgain
from whyrec.purchases.models.points.card import Card
from whyrec.purchases.models.points.tsetlin import Tsetlin
from whyrec.purchases.models.popularity import Popularity
from whyrec.purchases.models.rivals.gbdt import Gbdt
from whyrec.purchases.models.rivals.logistic import Logistic
from whyrec.purchases.models.rivals.mlp import Mlp
from whyrec.purchases.models.rivals.svm import Svm
from whyrec.purchases.models.rivals.tree import Tree
from whyrec.purchases.models.tsetlin_paper import TsetlinPaper

MODELS = (Popularity, BuyAgain, TsetlinPaper, Mlp, Logistic, Svm, Tree, Gbdt, Card, Tsetlin)
