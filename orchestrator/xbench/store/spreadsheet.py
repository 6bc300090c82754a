"""CSV in which no text can be run as a formula: such a cell gets a leading apostrophe."""

import re

# Text that already starts with apostrophes is guarded too, so that the guard can be undone.
_FORMULA = r"^'*(\s*[-=+@]|[\t\r])"
_NUMBER = r"[-+][0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?"


def literal(text: str) -> str:
    """As an SQL string, for the places where DuckDB takes no parameter."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def guard(text: str) -> str:
    risky = re.match(_FORMULA, text) and not re.fullmatch(_NUMBER, text)
    return "'" + text if risky else text


def guard_sql(column: str) -> str:
    return (
        f"CASE WHEN regexp_matches({column}, {literal(_FORMULA)}) "
        f"AND NOT regexp_full_match({column}, {literal(_NUMBER)}) "
        f"THEN '''' || {column} ELSE {column} END"
    )


def unguard_sql(column: str) -> str:
    return (
        f"CASE WHEN starts_with({column}, '''') AND regexp_matches({column}, {literal(_FORMULA)}) "
        f"THEN substr({column}, 2) ELSE {column} END"
    )
