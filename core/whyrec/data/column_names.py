"""Recognising a column's role, such as customer or date, from its name."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pandas.api.types import is_list_like

from whyrec.errors import DataError, Remedy, quote_names, unknown

# Each role's columns. Several make one key, and none says that the table lacks the role.
RoleColumns = Mapping[str, list[str]]

_ID = "(id|uid|uuid|key|no|nr|num|number|nummer|code|ref|reference|hash)"
_PERSON = (
    "(customer|cust|client|cliente|comprador|pembeli|buyer|shopper|purchaser|member|household|kunden?|klant)"
)
_VISITOR = "(user|visitor|reviewer|account|contact|patron|reader|subscriber|person|loyalty|loyaltycard)"
_THING = "(product|prod|item|article|artikel|produkt|produit|producto|produto|articulo|goods|material)"
_WORK = "(movie|film|book|track|song|game|course|recipe|listing)"
_LINE = "(order|orders|sales?|invoice)?(line|lines|lineitems?|items?|product|productitem)?"
_SALE = "(order|invoice|purchase|transaction|trans?|txn|sales?|receipt|checkout|ticket|bill|event)"
_UNITS = "(quantity|qty|units|items|menge|anzahl|quantite|cantidad|unidades)"
_SENT_BACK = (
    "(refund(ed)?|return(ed|s)?|credited|cancell?ed|retour(en?|nee)?|erstattete?|remboursee|devueltas?)"
)
_WHEN = "(date|datetime|timestamp|time|ts|dt|at|on)(utc|gmt|local|ms)?"
_STATUS = "status|statut|situacao|durum|статус|состояние|状态|狀態|状態|ステータス|^tila$|^stav|^etat"
_MAIL = (
    f"(order)?({_PERSON}|user|contact|billing|billto)?(account)?e?mail(address|adresse|id)?(billing|address)?"
)
_MARKETING = (
    "(marketing|newsletters?|mailinglist|promo(tional)?e?mails?|werbung|werbe|nieuwsbrief|nyhe[td]sbrev"
    "|uutiskirje|markkinointi|mark(nad|ed)sf[oø]ring|infolettre|boletin|publicidad|рассылк.|gdpr|dsgvo|rgpd|lgpd)"
)
_CONSENT = (
    "(consent(ed|ement|imi?ento)?|consenso|opt(ed)?in|einwilligung|zustimmung|toestemming|suostumus"
    "|samty[ck]ke|zgoda|souhlas|согласие)"
)
_OPT_OUT = "(unsubscribed?|opt(ed)?out|abgemeldet|afgemeld|desinscrit|desabonne)"
_AGAINST = (
    "(withdrawn?|revoked|refused|declined|denied|rejected|blocked|excluded?|suppress(ed)?|objection|stop"
    "|erased|deleted|anonymi[sz]ed|kielto|sperre|widerspruch)"
)
_DO_NOT = "(no|not|dont|donot|keine?|ei)(send|receive|wants?|accepts?)?"
# The words that may follow those above. With another, as in "Marketing channel", a column holds no answers.
_AFTER = (
    f"({_AGAINST}|e?mails?|state|status|given|flag|ok|allowed|accepted|agreed|permissions?|lupa|signup"
    "|subscri(bed|ber|ption)|abonniert|preferences?|communications?|yn|yesno)*"
)
# A no to text messages or to cookies says nothing of emails.
_BY_EMAIL = (
    "(?!(?!.*mail).*(sms|whatsapp|text|phone|call|push|postal|cookie|terms|tracking|analytics|thirdpart"
    "|partner|parent))"
)

# Patterns for names without letter case or punctuation, in order of preference.
_NAMES = {
    "user": "user userid iduser username diner photographer reviewer customer customerid",
    "customer": "customer customerid idcustomer customerno customernumber customercode custid user userid "
    "householdid clientid client buyerid buyer memberid accountid customeremail email "
    f"(order|billing)?{_PERSON}(unique|user|account|card)?{_ID}? (id|cod|code|codigo|no){_PERSON} "
    f"{_VISITOR}(unique|pseudo)?{_ID} (id)?(user|visitor|reviewer|patron|reader) uid {_MAIL} "
    f"({_PERSON}|billing|billto|contact|user)(full|user|display)?name fullname(billing)? "
    f"({_PERSON}|billing)?(phone|mobile)(number)?(billing)? username{_PERSON}",
    "customer_name": f"{_PERSON} ({_PERSON}|billing|billto|contact|user)(full|user|display)?name "
    f"fullname(billing)? ({_PERSON}|billing)?(phone|mobile)(number)?(billing)? "
    "(shipping|recipient)name recipient name",
    "first_name": "(customer|billing|buyer)?(first|given)name(billing)?",
    "last_name": "(customer|billing|buyer)?(last|family|sur)name(billing)?",
    "email": _MAIL,
    "item": "item itemid iditem productid articleid stockcode sku itemcode productcode lineitemsku product "
    f"article {_LINE}{_THING}{_ID} (id|cod|code|codigo|ref){_THING} "
    f"{_LINE}(variant|seller|merchant)?sku{_ID}? {_LINE}{_WORK}{_ID} "
    f"(parent)?(asin|isbn|ean|upc|gtin|plu)(10|13)? (variant)?barcode part{_ID} "
    f"(inventory|stock){_THING}{_ID} productservice nomorreferensisku",
    # Beside any name above, these describe the item or where it was bought.
    "other_item": "restaurant restaurantid idrestaurant businessid placeid place "
    f"{_LINE}(variant|variation|offer){_ID} {_THING} (product|line|order)item {_WORK}",
    "photo": "photo photoid image file filename path filepath imagepath imageid idimg picture",
    "date": "date invoicedate orderdate purchasedate transactiondate saledate tdat timestamp "
    "transactiontimestamp datetime createdat orderedat purchasedat day time "
    f"{_SALE}(purchased?|created|creation|placed)?{_WHEN} "
    f"(created|creation|placed|ordered|purchased|sold){_WHEN}? "
    f"date(of|de)?({_SALE}|created|placed|ordered|sold|added|commande|vente)(utc|gmt)? "
    f"(bestell|kauf|rechnungs|auftrags)?datum fecha.* waktupesanan.* "
    f"(paid|payment|processed|completed){_WHEN} datepaid "
    "(?!.*(birth|ship|deliver|updat|modif|cancel|refund|return|due|expir|regist|sign|join|releas))"
    "(.*(date|timestamp|time)|date.*)",
    "quantity": "quantity qty units quantityordered lineitemquantity "
    f"{_LINE}(net)?(quantity|qty)(ordered|sold|purchased|refund)? unitssold "
    "menge anzahl quantite cantidad unidades jumlah",
    "quantity_returned": f"{_LINE}({_UNITS}{_SENT_BACK}|{_SENT_BACK}{_UNITS}) returns returned",
    "price": f"{_LINE}unit(selling|sales?)?price {_LINE}(variant|sales?|selling)?price(each|perunit|peritem)?"
    "(usd|eur|gbp)? itemcost (einzel)?preis prix(unitaire)? precio(unitario.*)? unit(price.*|amount)",
    "total": f"{_LINE}(net|gross)?(sub)?(total|amount|revenue|sales|value)(price|amount|value)?"
    "(usd|eur|gbp)? (extended|ext)price (gesamtpreis|betrag|umsatz|montant|importe)",
    "name": f"name prodname productname itemname title description {_WORK}(name|title) {_THING}(name|title)",
    "item_name": "itemname productname prodname lineitemname description "
    f"{_LINE}({_THING}|{_WORK})(name|title|description|desc|bezeichnung) "
    "title bezeichnung titulo.* namaproduk",
    "order": f"{_SALE}{_ID} (id|no){_SALE} .+order{_ID} (basket|increment|bestell|auftrags|rechnungs){_ID} "
    "order(name)? invoice receipt num deventa nopesanan name id number",
    "status": "(?!.*(customer|member|account|user|marital|subscri|news|product|stock|tax|market"
    "|review|mail|sms|sync|export|risk|fraud))"
    f"(.*({_STATUS}|estado|stato).*|(order|payment)?state"
    "|(event|action|activity|behaviou?r|interaction)(type|name)?"
    "|(transaction|order|line|record|document)?type)",
    "plain_status": f".*({_STATUS}).* event(type)?",
    "no_status": ".*(pay|method|channel|ship|deliver|carrier|country|city|region|state|store|shop|branch"
    "|location|currency|source|device|platform|gender|sales|staff|cashier|note|tax|type|day|month|colou?r).*",
    "cancelled": "(is|order|date)?(cancell?ed|cancell?ation|void|voided|refunded)(at|on|date|flag)? "
    "(is)?(returned|return|refund)(flag)?",
    "size": f"{_LINE}(variant)?(size|groe?sse|taille|talla|taglia|maat|tamanho) variant(title|name)",
    "consent": f"{_BY_EMAIL}.*{_CONSENT}({_MARKETING}|(to|for).+)?{_AFTER} "
    f"{_BY_EMAIL}.*{_OPT_OUT}(at|on|date|(of|from).+)?{_AFTER} "
    f"{_BY_EMAIL}.*(accepts?(email)?{_MARKETING}{_AFTER}|{_MARKETING}(permission|allowed|ok|lupa)) "
    f"(e?mail)?marketingstatus {_DO_NOT}(e?mail|contact|{_MARKETING}){_AFTER}",
    # These hold consent only if their values suit it.
    "newsletter": f"{_BY_EMAIL}.*{_MARKETING}{_AFTER} (is|e?mail)?subscribed "
    f"{_BY_EMAIL}(?!.*(dat[eu]|fecha))(?!consent(?!ement|imi?ento)|opt){_CONSENT}.* "
    "(e?mail)?(subscriber|subscription)status (can|may|okto|allows?|accepts?)(e?mails?|contact) "
    "(contact|e?mail)able e?mail(permission|allowed|ok|subscriber|subscription)",
    # Among the columns of consent, those in which a yes is a refusal.
    "refusal": f".*({_OPT_OUT}|{_AGAINST}).* {_DO_NOT}(e?mail|contact|{_MARKETING}|{_CONSENT}).*",
    "currency": ".*currency(code)? moneda moeda devise valuta wae?hrung",
    "split": "split",
}
_PATTERNS = {role: [re.compile(name) for name in names.split()] for role, names in _NAMES.items()}
# Roles that go by a second family of names where the first is absent.
_ALSO = {"item": ("other_item",), "price": ("total",)}


@lru_cache(4096)
def normalize_name(name: str) -> str:
    """Strip a name of letter case, accents, punctuation, and a type, as in "user_id:token"."""
    untyped = re.sub(r":(token|float)(_seq)?$", "", name.strip())
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", untyped.casefold()))


def columns_named_like(header: Sequence[str], family: str) -> list[str]:
    """Return the columns with one of the usual names of `family`, such as "date", the likeliest first."""
    patterns = _PATTERNS[family]
    found = (name for pattern in patterns for name in header if pattern.fullmatch(normalize_name(name)))
    return list(dict.fromkeys(found))


def candidate_columns(header: Sequence[str], role: str) -> list[str]:
    """Return the columns whose names suit a role, the likeliest first, with second choices such as totals."""
    return [name for family in (role, *_ALSO.get(role, ())) for name in columns_named_like(header, family)]


def parse_role_columns(columns: Mapping[str, Any] | None, roles: Sequence[str]) -> dict[str, list[str]]:
    """Turn a user's `columns` argument into a list of names for each role, and refuse an unknown role."""
    given = {}
    for role, value in (columns or {}).items():
        if role not in roles:
            raise unknown("column role", role, roles)
        names = value if is_list_like(value) else [value]
        given[role] = [str(name) for name in names if name is not None and name != ""]
    return given


def find_columns(name: str, header: Sequence[str]) -> list[str]:
    """Return the column of this name or at this position from 0, or the columns of "a+b", or else none."""
    if name in header:
        return [name]
    if alike := [other for other in header if normalize_name(other) == normalize_name(name) != ""]:
        return alike[:1]
    if name.isdecimal():
        return list(header[int(name) :][:1])
    parts = [find_columns(part, header) for part in name.split("+")] if "+" in name else []
    return [part[0] for part in parts] if all(parts) else []


def require_columns(names: Sequence[str], header: Sequence[str], label: str) -> list[str]:
    """Return the header's columns for the names that a user gave, or raise if the file `label` lacks one."""
    for name in names:
        if not find_columns(name, header):
            raise DataError(f"{label}: {unknown('column', name, header)}")
    return [column for name in names for column in find_columns(name, header)]


def missing_column_error(
    label: str, role: str, header: Sequence[str], headless: bool, hint: str = ""
) -> DataError:
    """Return the error for a file in which no column plays `role`, which says how to name one."""
    if not headless:
        missing = f"{label} has no {role.replace('s_id', '')} column among {quote_names(header)}."
        return DataError(f"{missing} To name it, ", Remedy("columns", {role: None}), ".", hint)
    example = {role: 0} if role.endswith("_id") else {"customer": 0, "item": 1, "date": len(header) - 1}
    example = {"user": 0, "item": 1, "photo": 2} if role in ("user", "photo") else example
    fault = f"{label} seems to have no header: its first line holds data."
    return DataError(f"{fault} Add one, or ", Remedy("columns", example), ".")
