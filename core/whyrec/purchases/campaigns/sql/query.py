"""The query: the facts, a column for each line or rule, and each item's own rules as rows."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import groupby

import numpy as np
import sqlglot
from sqlglot import exp

from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns.sql import facts
from whyrec.purchases.campaigns.sql.facts import Step, quote_name, quote_text
from whyrec.purchases.explain.clauses.card import CONTEXTS
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.features.readable.basket import THRESHOLDS
from whyrec.purchases.features.readable.category_facts import KEY, Traits, is_placeholder
from whyrec.purchases.features.readable.tastes import LEVELS
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import require_clauses

# The tests run the query on each of these.
DIALECTS = ("duckdb", "postgres", "sqlite", "mysql")
# A term of the score, with its comment.
_Term = tuple[str, str]


def to_sql(model: PurchaseModel, dialect: str, as_of: str | None) -> str:
    """Write a model with plain rules as one query in `dialect`, which gives [customer, item, score]."""
    if not model.features.has_basket:
        raise SettingError(
            f"Only plain rules can be written as SQL, and this run of {model.name!r} has none. Use 'card'."
        )
    dialect = {"postgresql": "postgres"}.get(dialect := str(dialect).lower(), dialect)
    if dialect not in DIALECTS:
        raise unknown("dialect", dialect, DIALECTS)
    features, data = model.features, model.features.data
    names = [
        f"same_kind_{row}" if fact.key.startswith(KEY) else fact.key
        for row, fact in enumerate(features.threshold_features)
    ]
    terms, read = (_rule_terms if require_clauses(model).bands is None else _card_terms)(model, names)
    own_steps, tables = _own_rule_steps(model)

    columns, joins, kinds = [], [], Traits(data.item_attributes).values
    for row in sorted(read):
        key, _, trait = features.threshold_features[row].key.partition(":")
        columns.append(
            f"COALESCE(same_{row}.times, 0) AS {names[row]}" if trait else f"{facts.COLUMNS[key]} AS {key}"
        )
        if trait:
            joins.append(
                f"""LEFT JOIN kinds AS its_{row} ON its_{row}.item = market.item
                AND its_{row}.trait = {quote_text(trait)}
                LEFT JOIN kinds_bought AS same_{row} ON same_{row}.customer = people.customer
                AND same_{row}.trait = its_{row}.trait AND same_{row}.kind = its_{row}.kind"""
            )
    steps = [*facts.history_steps(as_of), *facts.shop_sales_steps()]
    if joins or "kind_rules" in tables:
        steps += facts.trait_steps(
            [(name, list(filter(is_placeholder, values))) for name, values in kinds.items()]
        )
    if len(features.catalogue) < len(data.items):
        tables = {
            "catalogue": (["item"], [(item,) for item in data.items.index[features.catalogue]]),
            **tables,
        }
        joins.insert(0, "JOIN catalogue ON catalogue.item = market.item")
    steps.append(
        (
            "facts",
            "What the rules ask about each customer and item.",
            f"""SELECT {", ".join(["people.customer", "market.item", *columns])} FROM people CROSS JOIN market
            LEFT JOIN habits ON habits.customer = people.customer AND habits.item = market.item
            {" ".join(joins)}""",
        )
    )
    query = _assemble_query(tables, steps + own_steps, terms, bool(own_steps))
    if dialect == "mysql":
        _adapt_to_mysql(query)
    return query.sql(dialect, pretty=True)


def _adapt_to_mysql(query: exp.Expr) -> None:
    """Make MySQL tell ids apart by letter case and accents, and give its literal rows the keyword ROW."""

    def exact(text: exp.Expr) -> exp.Expr:
        return exp.Collate(this=text.copy(), expression=exp.var("utf8mb4_bin"))

    for cast in list(query.find_all(exp.Cast)):
        if cast.is_type(*exp.DataType.TEXT_TYPES):
            cast.replace(exact(cast))
    for table in list(query.find_all(exp.Values)):
        # MySQL gives wrong rows if COLLATE stands inside VALUES.
        columns = [
            (exact if cell.is_string else copy)(exp.column(f"column_{place}"))
            for place, cell in enumerate(table.expressions[0].expressions)
        ]
        # SQLGlot would write a UNION of thousands of rows.
        rows = exp.var("VALUES\n" + ",\n".join(f"ROW{row.sql('mysql')}" for row in table.expressions))
        literal = exp.Subquery(this=rows, alias=exp.to_identifier("literal_rows"))
        table.replace(exp.select(*columns).from_(literal, copy=False))


_Tables = dict[str, tuple[list[str], list[tuple[object, ...]]]]
_TABLE_COMMENTS = {
    "catalogue": "The items that the model ranks.",
    "product_rules": "Points for an item if they bought a product within so many days.",
    "taste_products": "The products of each taste.",
    "taste_rules": "Points for a new item, if they bought 1 of a taste's products, 2, or more.",
    "head_starts": "Points for a new arrival, for those who have not bought it.",
    "customer_rules": "Points for an item if the customer meets one of the conditions that `own` numbers.",
    "kind_rules": "Points for an item if they ever bought something with a value of an attribute.",
}


def _assemble_query(
    tables: _Tables, steps: Sequence[Step], terms: Sequence[_Term], with_own: bool
) -> exp.Expr:
    """Join the literal tables, the steps and the score's terms into one commented query."""

    def parsed(sql: str, comment: str = "") -> exp.Expr:
        """Parse SQL in DuckDB's dialect, and attach a comment."""
        node = sqlglot.parse_one(sql, read="duckdb")
        node.add_comments([" ".join(comment.split())] if comment else [])
        return node

    points = [parsed(f"{sql} AS points_{number}", comment) for number, (sql, comment) in enumerate(terms, 1)]
    total = [f"points_{number}" for number in range(1, len(terms) + 1)] + [
        "COALESCE(own.points, 0)"
    ] * with_own
    own = "LEFT JOIN own ON own.customer = shared.customer AND own.item = shared.item" if with_own else ""
    query = parsed(
        f"SELECT shared.customer, shared.item, {' + '.join(total) or 0} AS score FROM shared {own}"
    )
    parts = [
        *((name, _TABLE_COMMENTS[name], exp.values(rows)) for name, (_, rows) in tables.items()),
        *((name, comment, parsed(sql)) for name, comment, sql in steps),
        (
            "shared",
            "The points that hold for every item.",
            exp.select("customer", "item", *points).from_("facts"),
        ),
    ]
    ctes = [exp.CTE(this=body, alias=exp.TableAlias(this=exp.to_identifier(name))) for name, _, body in parts]
    for cte, (name, comment, _) in zip(ctes, parts):
        cte.add_comments([comment])
        if name in tables:
            cte.args["alias"].set("columns", list(map(exp.to_identifier, tables[name][0])))
    query.set("with_", exp.With(expressions=ctes))
    return query


def _number_sql(value: float) -> str:
    """Write a number for SQL, with no exponent."""
    return np.format_float_positional(float(value), trim="-")


def _range_sql(column: str, low: float, high: float) -> str:
    """Return the SQL for `low <= column < high`, leaving out an infinite side."""
    sides = ((">=", low), ("<", high))
    return " AND ".join(
        f"{column} {sign} {_number_sql(limit)}" for sign, limit in sides if np.isfinite(limit)
    )


def _card_terms(model: PurchaseModel, names: list[str]) -> tuple[list[_Term], set[int]]:
    """Return a SQL term for each line of a card, and the positions of the facts that the terms read."""
    shared, terms, read = require_clauses(model).shared, [], set()
    assert shared
    points = {tuple(shared.clause(index)): weight for index, weight in enumerate(shared.weights)}
    for (fact, context), bands in groupby(require_clauses(model).bands or (), lambda band: band.line):
        cases = [
            f"WHEN {_range_sql(names[fact], band.low, band.high)} THEN {_number_sql(points[band.literals])}"
            for band in bands
            if band.literals in points
        ]
        if cases:
            about = model.features.threshold_features[fact]
            if context:
                cases.insert(0, f"WHEN bought {'>' if context == 'new' else '='} 0 THEN 0")
                read.add(model.features.facts.rows["bought"])
            comment = f"{about.name}{CONTEXTS[context][0]}. {about.meaning}"
            terms.append((f"CASE {' '.join(cases)} ELSE 0 END", comment))
            read.add(fact)
    return terms, read


def _rule_terms(model: PurchaseModel, names: list[str]) -> tuple[list[_Term], set[int]]:
    """Return a SQL term for each shared rule, and the positions of the facts that the terms read."""
    terms, read = [], set[int]()
    for clause in ItemClauses(require_clauses(model), 0).clauses:
        if clause.bank == "shared" and clause.conditions:
            holds = " AND ".join(_range_sql(names[one.attribute], *one.range) for one in clause.conditions)
            terms.append(
                (
                    f"CASE WHEN {holds} THEN {_number_sql(clause.weight)} ELSE 0 END",
                    f"{clause.name}: {clause.text}",
                )
            )
            read |= {one.attribute for one in clause.conditions}
    return terms, read


def _own_rule_steps(model: PurchaseModel) -> tuple[list[Step], _Tables]:
    """Return the step that adds up each item's own rules, if any has some, and the tables that it reads."""
    features, own = model.features, require_clauses(model).own
    if not own or not len(own.weights):
        return [], {}
    data, basket, encoding = features.data, features.basket, features.profile_encoding
    owners = data.items.index[features.catalogue[model.arrays["owners"]]].repeat(np.diff(own.banks))
    products, traits = (
        data.items.index[basket.products].tolist(),
        list(Traits(data.item_attributes).values.items()),
    )
    by_product: list[tuple[object, ...]] = []
    by_kind: list[tuple[object, ...]] = []
    head_starts: list[tuple[object, ...]] = []
    by_customer = defaultdict(list)
    by_taste: dict[tuple[str, str, int], list[float]] = defaultdict(lambda: [0] * LEVELS)
    for index, (item, weight) in enumerate(zip(owners, own.weights.tolist())):
        literals, points = own.clause(index), int(weight) if weight.is_integer() else weight
        negated, feature = divmod(int(literals[0]), len(encoding))
        attribute, limit = int(encoding.source[feature]), float(encoding.low[feature])
        if (thing := attribute - basket.first_antecedent) < 0:
            column, values = (
                quote_name(data.customers.columns[attribute]),
                basket.attributes[attribute].categories,
            )
            holds = (
                f"CAST({column} AS VARCHAR) = {quote_text(values[int(limit)])}"
                if values
                else f"{column} >= {np.float32(limit)}"
            )
            by_customer[f"NOT COALESCE({holds}, FALSE)" if negated else holds].append((item, points))
        elif attribute >= basket.first_taste:
            only_new = int(encoding.source[literals[-1] % len(encoding)] != attribute)
            by_taste[item, basket.tastes.listed[attribute - basket.first_taste].id, only_new][
                int(limit) - 1
            ] = points
        elif not negated:
            head_starts.append((item, points))
        elif thing < len(products):
            days = THRESHOLDS[0] - 1 if limit < NEVER else NEVER
            by_product.append((item, products[thing], days, len(literals) - 1, points))
        else:
            trait, code = features.arrays["basket.kinds"][thing - len(products)]
            by_kind.append((item, traits[trait][0], traits[trait][1][code], points))

    tables: _Tables = {}
    parts = [
        f"""SELECT CAST(customer AS VARCHAR) AS customer, rules.item, rules.points
        FROM (SELECT customer FROM customers WHERE {holds}) AS meeting
        JOIN customer_rules AS rules ON rules.condition_number = {number}"""
        for number, holds in enumerate(by_customer)
    ]
    if by_customer:
        numbered: list[tuple[object, ...]] = [
            (number, *row) for number, rows in enumerate(by_customer.values()) for row in rows
        ]
        tables["customer_rules"] = ["condition_number", "item", "points"], numbered
    if by_product:
        tables["product_rules"] = ["item", "product", "within_days", "only_new", "points"], by_product
        parts.append(
            """SELECT habits.customer, rules.item, rules.points FROM product_rules AS rules
            JOIN habits ON habits.item = rules.product AND habits.days_ago <= rules.within_days
            LEFT JOIN habits AS had ON had.customer = habits.customer AND had.item = rules.item
            WHERE rules.only_new = 0 OR had.item IS NULL"""
        )
    if by_taste:
        members, tastes = basket.tastes.products.nonzero()
        named = [
            (basket.tastes.listed[taste].id, item) for taste, item in zip(tastes, data.items.index[members])
        ]
        tables["taste_products"] = ["taste", "product"], sorted(named)
        columns = ["item", "taste", "only_new", "for_1", "for_2", "for_more"]
        tables["taste_rules"] = columns, [(*key, *points) for key, points in by_taste.items()]
        parts.append(
            """SELECT tasted.customer, rules.item, CASE tasted.products WHEN 1 THEN rules.for_1
            WHEN 2 THEN rules.for_2 ELSE rules.for_more END AS points
            FROM (SELECT customer, taste, COUNT(*) AS products FROM habits
            JOIN taste_products ON taste_products.product = habits.item GROUP BY customer, taste) AS tasted
            JOIN taste_rules AS rules ON rules.taste = tasted.taste
            LEFT JOIN habits AS had ON had.customer = tasted.customer AND had.item = rules.item
            WHERE rules.only_new = 0 OR had.item IS NULL"""
        )
    if head_starts:
        tables["head_starts"] = ["item", "points"], head_starts
        parts.append(
            """SELECT people.customer, rules.item, rules.points FROM people CROSS JOIN head_starts AS rules
            LEFT JOIN habits AS had ON had.customer = people.customer AND had.item = rules.item
            WHERE had.item IS NULL"""
        )
    if by_kind:
        tables["kind_rules"] = ["item", "trait", "kind", "points"], by_kind
        parts.append(
            """SELECT kinds_bought.customer, rules.item, rules.points FROM kind_rules AS rules
            JOIN kinds_bought ON kinds_bought.trait = rules.trait AND kinds_bought.kind = rules.kind"""
        )
    sql = f"""SELECT customer, item, SUM(points) AS points FROM ({" UNION ALL ".join(parts)}) AS fired
    GROUP BY customer, item"""
    return [("own", "Each item's own rules that fire.", sql)], tables
