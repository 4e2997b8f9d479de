"""Keeping each taste to one theme, and labelling it, by the words and attributes that its products share."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, count, groupby

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.item_similarity import WORD, Term, item_terms
from whyrec.purchases.features.product_links import ProductLinks

# A word or an attribute's value can be a literal if it picks out so many products, with at most this share
# of the sales, and if they are on average this alike.
_TERM_PRODUCTS, _TERM_SHARE, _TERM_LIKENESS = 3, 0.05, 0.3
# A literal is a stray unless it is this like the taste's central literal.
_ALIKE = 0.2
# Products share a term if so many of them have it.
_SHARED = 0.6
# A term says nothing if its products make so much of a shop's sales, unless they are only a few.
_COMMON, _FEW = 0.2, 20
# A word such as "with" is in at least this share of all names, and begins or ends under this share of those.
_FREQUENT, _AT_EDGE = 0.01, 0.04


class Themes:
    """The terms that can be a theme among the items that `links` knows, as they sold up to its day."""

    def __init__(self, links: ProductLinks) -> None:
        self._links, self._vectors = links, links.vectors(links.best_known)
        has, self._terms = item_terms(links.data)
        self._has = has = has[: self._vectors.shape[0]]
        self._names = links.data.items["name"]
        frequency = has.sum(axis=0)
        at_edge = Counter(_edge_words(links.data)[: has.shape[0]].ravel())
        is_content = [
            term.kind == "attribute"
            or (
                term.value.isalpha()
                and (times < _FREQUENT * has.shape[0] or at_edge[term.value] > _AT_EDGE * times)
            )
            for term, times in zip(self._terms, frequency)
        ]
        buyers = links.bought.sum(axis=0)[: has.shape[0]]
        is_telling = np.array(is_content, bool) & (
            (buyers @ has <= _COMMON * buyers.sum()) | (frequency <= _FEW)
        )
        # How much each term says: its inverse document frequency, or 0.
        self._weights = is_telling * (1 + np.log(has.shape[0] / frequency.clip(1)))

    def literals(self) -> list[Term]:
        """Return the words and values that can be literals: one for each distinct set of products."""
        buyers = self._links.bought.sum(axis=0)[self._links.best_known]
        has = sparse.csc_array(self._has[self._links.best_known])
        sizes, sums = has.sum(axis=0), sparse.csr_array(has.T @ self._vectors[self._links.best_known])
        likeness = (sums.power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1)).clip(1)
        # A colour that is both a word and an attribute would make its products seem alike twice over.
        words = {term.value: place for place, term in enumerate(self._terms) if term.kind == "word"}
        for place, term in enumerate(self._terms):
            if term.kind == "attribute" and (word := words.get(term.value.casefold())) is not None:
                likeness[[place, word]] -= (
                    np.array([sums[place, word], sums[word, place]]) / sizes[[place, word]].clip(1)
                ) ** 2
        is_narrow = (buyers @ has <= _TERM_SHARE * buyers.sum()) & (likeness >= _TERM_LIKENESS)
        # Attributes come last, and so take the place of a word for the same products.
        by_products = {
            has.indices[has.indptr[term] : has.indptr[term + 1]].tobytes(): self._terms[term]
            for term in np.flatnonzero(is_narrow & (sizes >= _TERM_PRODUCTS) & (self._weights > 0))
        }
        return list(by_products.values())

    def on_theme(self, matches: sparse.csr_array, clauses: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Mask the included literals that are no strays. `matches` [items, literals] has their products.

        A clause keeps those that are like its central literal, and that share the term which says most about
        them. Where products have no words or attributes, nothing can be told to be a stray.
        """
        means = self._means(matches)
        centres, kept = means @ self._vectors, np.ones(len(clauses), bool)
        has = (means @ self._has >= _SHARED) * self._weights
        likeness, has = sparse.csr_array(centres @ centres.T), sparse.csr_array(has)
        for clause in np.unique(clauses):
            own = slice(*np.searchsorted(clauses, [clause, clause + 1]))
            terms, votes, close = (
                has[own].toarray(),
                np.sqrt(depths[own], dtype=float),
                likeness[own, own].toarray(),
            )
            if terms.any():
                alike = (close >= _ALIKE) | np.eye(len(close), dtype=bool)
                kept[own] = alike[((alike * (1 + close)) @ votes).argmax()]
                votes *= kept[own]
                kept[own] &= (
                    terms[:, (votes @ terms - 0.5 * (votes[:, None] * terms).max(axis=0)).argmax()] > 0
                )
        return kept

    def labels(self, products: sparse.csr_array) -> list[str]:
        """Return a different label for each taste of `products` [items, tastes]."""
        buyers, labels = self._links.bought.sum(axis=0), dict[str, None]()
        # A label must be true of what people buy, and not only of the many products that hardly sell.
        weighted = sparse.csr_array(products * (1 + buyers[:, None]))
        shared = sparse.csr_array(self._means(weighted) @ self._has >= _SHARED)
        for items, terms in zip(products.T.tolil().rows, shared.tolil().rows):
            names = self._names.iloc[np.array(items)[np.argsort(-buyers[items], kind="stable")[:3]]]
            weights = {self._terms[term]: self._weights[term] for term in terms}
            choices = list(_choices(names[names != names.index].tolist(), weights)) or [
                f"{names.iloc[0]} and the like"
            ]
            numbered = (f"{choices[0]} {number}" for number in count(2))
            labels[next(label for label in chain(choices, numbered) if label not in labels)] = None
        return list(labels)

    def _means(self, matches: sparse.csr_array) -> sparse.csr_array:
        """Return [columns, known items], with which to average over the products of each column."""
        known = matches[: self._has.shape[0]]
        return sparse.csr_array(known.T / known.sum(axis=0).clip(1)[:, None])


@lru_cache(maxsize=2)
def _edge_words(data: PurchaseData) -> np.ndarray:
    """Return the first and the last word of each item's name, [items, 2], or "" where it has none."""
    names = data.items["name"]
    words = names.mask(names == names.index).fillna("").str.casefold().str.findall(r"[^\W\d_]{2,}")
    return np.array([(found[0], found[-1]) if found else ("", "") for found in words], object)


def _choices(names: list[str], shared: dict[Term, float]) -> Iterator[str]:
    """Yield a taste's possible labels, best first, from its best-known names and its shared terms."""

    def weight(word: str) -> float:
        return shared.get(Term("word", word.casefold()), -1)

    phrases = {term.value: 0.5 * says for term, says in shared.items() if term.kind == "attribute" and says}
    for name in names:
        for _, group in groupby(re.findall(WORD, name), lambda word: weight(word) >= 0):
            words = list(group)
            if telling := [index for index, word in enumerate(words) if weight(word) > 0]:
                phrase = " ".join(words[telling[0] : telling[-1] + 1])
                phrases[phrase[0].upper() + phrase[1:]] = sum(map(weight, words))
    if phrases:
        yield max(phrases, key=phrases.__getitem__)
    yield from (f"{name} and the like" for name in names)
