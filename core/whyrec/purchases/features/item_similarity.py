"""How alike two items are, by the words of their names and by their attributes."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.readable.category_facts import Traits

WORD = r"\w\w+"


class Term(NamedTuple):
    """What picks out products: a product's id, a word of the name, or the value of an `attribute`."""

    kind: Literal["product", "word", "attribute"]
    value: str
    attribute: str = ""


@lru_cache(maxsize=2)
def item_terms(data: PurchaseData) -> tuple[sparse.csr_array, list[Term]]:
    """Return which words and attribute values each item has, 0/1 [items, terms], and those terms."""
    names = data.items["name"]
    words = names.mask(names == names.index).str.casefold().str.findall(WORD)
    words = words.reset_index(drop=True).explode().dropna()
    codes, distinct = words.factorize()
    rows, columns, terms = [words.index.to_numpy()], [codes], [Term("word", word) for word in distinct]
    traits = Traits(data.item_attributes)
    for codes, (attribute, values) in zip(traits.codes, traits.values.items()):
        rows.append(np.flatnonzero(codes >= 0))
        columns.append(codes[codes >= 0] + len(terms))
        terms += [Term("attribute", value, attribute) for value in values]
    where = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_array((np.ones(len(where[0])), where), (len(names), len(terms))).sign(), terms


@lru_cache(maxsize=2)
def text_vectors(data: PurchaseData, count: int | None = None) -> sparse.csr_array:
    """Return a unit TF-IDF vector for each item, or for the first `count`. Their products are cosines.

    A term that a single item has, such as a product code, is left out.
    """
    has = item_terms(data)[0][:count]
    frequency = has.sum(axis=0)
    vectors = (has * np.where(frequency > 1, 1 + np.log(has.shape[0] / frequency.clip(1)), 0)).tocsr()
    lengths = np.sqrt(vectors.power(2).sum(axis=1)).clip(1e-9)
    return (vectors / lengths[:, None]).tocsr().astype(np.float32)
