"""How alike two items are, by the words of their names and by their attributes."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.readable.category_facts import Traits


@lru_cache(maxsize=2)
def text_vectors(data: PurchaseData, count: int | None = None) -> sparse.csr_array:
    """Return a unit TF-IDF vector for each item, or for the first `count`. Their products are cosines.

    A term is a word of the name, or a value of a categorical attribute. One that a single item has, such as
    a product code, is left out.
    """
    names = data.items["name"].iloc[:count]
    words = names.mask(names == names.index).str.casefold().str.findall(r"\w\w+")
    words = words.reset_index(drop=True).explode().dropna()
    items, terms = [words.index.to_numpy()], [words.factorize()[0]]
    for codes in Traits(data.item_attributes).codes[:, :count]:
        items.append(np.flatnonzero(codes >= 0))
        terms.append(codes[codes >= 0] + 1 + np.concatenate(terms).max(initial=-1))
    rows, columns = np.concatenate(items), np.concatenate(terms)
    has = sparse.csr_array(
        (np.ones(len(rows)), (rows, columns)), (len(names), columns.max(initial=0) + 1)
    ).sign()
    frequency = has.sum(axis=0)
    vectors = (has * np.where(frequency > 1, 1 + np.log(len(names) / frequency.clip(1)), 0)).tocsr()
    lengths = np.sqrt(vectors.power(2).sum(axis=1)).clip(1e-9)
    return (vectors / lengths[:, None]).tocsr().astype(np.float32)
