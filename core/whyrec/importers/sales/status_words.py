"""What an order's status or an event's type means, by its words."""

import re
import unicodedata
from collections.abc import Iterable

from whyrec.data.column_names import normalize_name

_PART = "partial|partiel|parcial|parzial|teilweise"
# Patterns for whole statuses without letter case or punctuation. The first that fits counts.
_ENGLISH = {
    "bought": f"(partially)?(paid|shipped|fulfilled|delivered)|({_PART}).*(refund|return).*|completed?"
    "|processing|processed|invoiced|approved|authori[sz]ed|captured|confirmed|settled|closed|success(ful)?"
    "|succeeded|sent|done|dispatched|intransit|pickedup|finished|unshipped|unfulfilled|transaction|purchased?"
    "|(awaiting|readyfor)(fulfill?ment|shipment|pickup)|buy|bought|sale|sold|order(ed|placed|completed)?"
    "|payment(accepted)?|checkoutcompleted|(sales)?(invoice|receipt)|not?(cancel|refund|return).*"
    "|(refund|return|cancell?ation)(request)?(rejected|denied|declined|failed|cancell?ed)",
    "waiting": "(payment)?pending(payment)?|(on)?hold|holded|open|new|unpaid|awaiting.*|overdue|backordered",
    "cancelled": "restocked|unavailable|abandoned|(checkout|auto)?draft|trash|deleted|incomplete|quote"
    "|estimate|reversed|charged?back|void(ed)?|.*(cancel|fail|declin|reject|expired|fraud|denied|error).*",
    "returned": ".*(refund|return|credit(note|memo)).*",
    "browsed": "(page|product|item|detail)?(view(ed)?|click(ed)?|impression)(item|product|page|detail)?s?|pv"
    "|(add|added|remove|removed|productadded|productremoved)?(to|from)?(cart|basket|bag|wishlist)(add)?"
    "|fav|favou?rite|like|search|browse|visit|(begin|start|initiate)checkout|checkoutstarted|sessionstart",
}
_OTHER_LANGUAGES = {
    "bought": f".*({_PART}).*|bezahlt|abgeschlossen|versendet|versandt|inbearbeitung|payee?|livree?|terminee?"
    "|expediee?|paiementaccepte|(pag|complet|entreg|envi)ad[oa]|pago|entregue|concluido|selesai",
    "waiting": "offen|ausstehend|(enattente|pendiente|pendente|inattesa).*",
    "cancelled": ".*(storn|fehlgeschlagen|abgebrochen|an+ul|echou|erreur|refus|fallid|rechaz|batal"
    "|iptal|makuler|отмен|取消|キャンセル|취소).*",
    "returned": ".*(erstatt|retour|gutschrift|rembours|reembols|rimbors|devol|devuelt|возврат|退款|退货).*",
}
# A row of this type is a return itself, where "returned" describes a sale.
_RETURN_ITSELF = re.compile(
    "(sales)?(refund(receipt)?|return|credit(note|memo))|gutschrift|retoure?|(ruck)?erstattung|remboursement"
    "|reembolso|rimborso|devolu(cion|cao)|возврат"
)


def _compile(words: dict[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(f"(wc)?({unicodedata.normalize('NFKD', one)})") for name, one in words.items()}


_VOCABULARIES = _compile(_ENGLISH), _compile(_OTHER_LANGUAGES)


def meanings(statuses: Iterable[str], english: bool = False) -> dict[str, str | None]:
    """Return what each of a column's statuses means, or None for a word that is not known.

    A meaning is "bought", "waiting", "cancelled", "returned" or "browsed".
    """
    words = {status: normalize_name(status) for status in statuses}
    patterns = [pair for vocabulary in _VOCABULARIES[: 2 - english] for pair in vocabulary.items()]
    # Where an order that went well is "complete", as in Magento, a closed one was refunded.
    if "complete" in words.values():
        patterns.insert(0, ("returned", re.compile("closed")))
    return {
        status: next((name for name, pattern in patterns if pattern.fullmatch(word)), None)
        for status, word in words.items()
    }


def is_return_itself(status: str) -> bool:
    return bool(_RETURN_ITSELF.fullmatch(normalize_name(status)))
