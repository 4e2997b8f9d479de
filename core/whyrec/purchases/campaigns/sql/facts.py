"""The plain facts in SQL. Each step is a common table expression in DuckDB's dialect, with its comment."""

from collections.abc import Sequence

from sqlglot import exp

from whyrec.purchases.features.readable.threshold_features import NEVER

# A common table expression: its name, its comment and its SQL.
Step = tuple[str, str, str]

_WEEKS = 13
# Each fact for one customer and item, by its key. A missing value is below every threshold, as 0 is.
COLUMNS = {
    "bought": "COALESCE(habits.times, 0)",
    "bought_in_90_days": "COALESCE(habits.in_90_days, 0)",
    "in_last_10_visits": "COALESCE(habits.in_10_visits, 0)",
    "in_share_of_visits": "COALESCE(100.0 * habits.times / people.visits, 0)",
    "last_bought": f"COALESCE(habits.days_ago, {NEVER})",
    "visits_made": "people.visits",
    **{key: f"market.{key}" for key in ("place_in_7_days", "place_in_14_days", "usual_place", "pace")},
}


def quote_text(value: object) -> str:
    """Return a value as a SQL string literal."""
    return exp.Literal.string(value).sql("duckdb")


def quote_name(name: str) -> str:
    """Return a column's name as a quoted SQL identifier."""
    return exp.to_identifier(name, quoted=True).sql("duckdb")


def history_steps(as_of: str | None) -> list[Step]:
    """Return the steps that work out each customer's visits and purchases before `as_of`."""
    day = (
        "MAX(day_number) + 1"
        if as_of is None
        else f"DATE_DIFF('day', DATE '2000-01-01', DATE {quote_text(as_of)})"
    )
    return [
        (
            "bought",
            "One row for each customer, item and day, however many the orders have.",
            """SELECT DISTINCT CAST(customer AS VARCHAR) AS customer, CAST(item AS VARCHAR) AS item,
            DATE_DIFF('day', DATE '2000-01-01', CAST("date" AS DATE)) AS day_number FROM purchases
            WHERE customer IS NOT NULL AND item IS NOT NULL AND "date" IS NOT NULL""",
        ),
        (
            "today",
            "The day of scoring. The market stops at the last purchase, since nothing later is known.",
            f"""SELECT {day} AS day_number, MIN(day_number) AS first_day,
            LEAST({day}, MAX(day_number) + 1) AS market_day FROM bought""",
        ),
        (
            "past",
            "A visit is a day on which the customer bought something. The latest is number 1.",
            """SELECT customer, item, today.day_number - bought.day_number AS days_ago,
            market_day - bought.day_number AS market_days_ago,
            DENSE_RANK() OVER (PARTITION BY customer ORDER BY bought.day_number DESC) AS visit
            FROM bought CROSS JOIN today WHERE bought.day_number < today.day_number""",
        ),
        (
            "people",
            "Every customer who has bought something.",
            """SELECT everyone.customer, COALESCE(MAX(visit), 0) AS visits
            FROM (SELECT DISTINCT customer FROM bought) AS everyone
            LEFT JOIN past ON past.customer = everyone.customer GROUP BY everyone.customer""",
        ),
        (
            "habits",
            "What each customer has bought of each item.",
            """SELECT customer, item, COUNT(*) AS times, MIN(days_ago) AS days_ago,
            SUM(CASE WHEN days_ago <= 90 THEN 1 ELSE 0 END) AS in_90_days,
            SUM(CASE WHEN visit <= 10 THEN 1 ELSE 0 END) AS in_10_visits FROM past GROUP BY customer, item""",
        ),
    ]


def shop_sales_steps() -> list[Step]:
    """Return the steps that work out each item's recent sales, its sales rank and its pace."""

    def place(sold: str) -> str:
        """Return the SQL for an item's rank by the column `sold`."""
        return f"CASE WHEN {sold} > 0 THEN RANK() OVER (ORDER BY {sold} DESC) ELSE {NEVER} END"

    weeks = " UNION ALL ".join(f"SELECT {week} AS weeks_ago" for week in range(_WEEKS))
    return [
        (
            "every_item",
            "The listed items, and any others that have sold.",
            "SELECT CAST(item AS VARCHAR) AS item FROM items UNION SELECT item FROM bought",
        ),
        ("weeks", "Weeks count back from yesterday.", weeks),
        (
            "week_sales",
            "Each item's purchases in each week in which it sold.",
            """SELECT item, weeks_ago, COUNT(*) AS sold FROM past
            JOIN weeks ON market_days_ago BETWEEN 7 * weeks_ago + 1 AND 7 * weeks_ago + 7
            GROUP BY item, weeks_ago""",
        ),
        (
            "whole_weeks",
            f"The number of whole weeks that the purchases span, from 1 to {_WEEKS}.",
            """SELECT COUNT(*) AS week_count FROM weeks CROSS JOIN today
            WHERE weeks_ago = 0 OR 7 * (weeks_ago + 1) <= market_day - first_day""",
        ),
        (
            "ranked_weeks",
            "Each item's whole weeks, best first. The weeks with no sales would follow them.",
            """SELECT item, sold, week_count,
            ROW_NUMBER() OVER (PARTITION BY item ORDER BY sold DESC) AS standing
            FROM week_sales CROSS JOIN whole_weeks WHERE weeks_ago < week_count""",
        ),
        (
            "usual",
            "A usual week is the median of the whole weeks.",
            """SELECT item, SUM(CASE WHEN 2 * standing = week_count + 1 THEN sold
            WHEN 2 * standing IN (week_count, week_count + 2) THEN 0.5 * sold ELSE 0 END) AS usual_week
            FROM ranked_weeks GROUP BY item""",
        ),
        (
            "sales",
            "Each item's recent sales, beside its usual week.",
            """SELECT every_item.item,
            COALESCE(SUM(CASE WHEN weeks_ago = 0 THEN sold END), 0) AS in_7_days,
            COALESCE(SUM(CASE WHEN weeks_ago <= 1 THEN sold END), 0) AS in_14_days,
            COALESCE(MAX(usual.usual_week), 0) AS usual_week FROM every_item
            LEFT JOIN week_sales ON week_sales.item = every_item.item
            LEFT JOIN usual ON usual.item = every_item.item GROUP BY every_item.item""",
        ),
        (
            "market",
            f"An item's place is 1 more than the number that sold more, or {NEVER} if it did not sell.",
            f"""SELECT item, {place("in_7_days")} AS place_in_7_days,
            {place("in_14_days")} AS place_in_14_days, {place("usual_week")} AS usual_place,
            100.0 * in_14_days / (2 * GREATEST(usual_week, 1)) AS pace FROM sales""",
        ),
    ]


def trait_steps(columns: Sequence[tuple[str, Sequence[str]]]) -> list[Step]:
    """Return the steps that count each customer's purchases by the items' attributes.

    `columns` pairs each attribute with those of its values that mean having none.
    """
    parts = []
    for name, placeholders in columns:
        value = f"CAST({quote_name(name)} AS VARCHAR)"
        real = f" AND {value} NOT IN ({', '.join(map(quote_text, placeholders))})" if placeholders else ""
        parts.append(
            f"""SELECT DISTINCT CAST(item AS VARCHAR) AS item, {quote_text(name)} AS trait, {value} AS kind
            FROM items WHERE {quote_name(name)} IS NOT NULL{real}"""
        )
    return [
        ("kinds", "Each item's attributes.", " UNION ALL ".join(parts)),
        (
            "kinds_bought",
            "How many purchases each customer has made with each value of an attribute.",
            """SELECT customer, trait, kind, COUNT(*) AS times FROM past
            JOIN kinds ON kinds.item = past.item GROUP BY customer, trait, kind""",
        ),
    ]
