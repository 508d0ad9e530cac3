"""Words for PostgreSQL's errors.

The server's own text quotes rows, roles and database names, so none of it is passed on. A message is made of
the SQLSTATE, and of the spec's own query at the position that the server points to.
"""

import re

import asyncpg

from basalt.cadence.errors import quoted
from basalt.finders.finder import FindError, Unreachable

ONLY_READ = "must be one SELECT that changes nothing"

_MEANING = {
    "25006": f"it tried to write; it {ONLY_READ}",
    "28000": "the server does not admit this role from the operator's address, or not without TLS",
    "28P01": "the user name or the password in the URL is wrong",
    "3D000": "the database in the URL does not exist",
    "3F000": "it names a schema that does not exist",
    "40001": "a read replica cancelled it, as it held up recovery; see max_standby_streaming_delay",
    "42501": "the role lacks a privilege that this needs",
    "42601": "syntax error",
    "42703": "it names a column that does not exist",
    "42804": "a value has the wrong type; if the id column's type has changed, apply scan-sql again",
    "42883": "it needs a function or an operator that does not exist for those types",
    "42P01": "it names a table that does not exist",
    "53300": "the server has too many connections",
    "57P03": "the server is starting up or shutting down",
}
_POLICY = (
    "a row-level security policy would hide rows from it; use a scanFunction (see basalt scan-sql) "
    "whose owner is exempt from the policy"
)
_SEVERAL = "it has several statements; write one SELECT"
# PgBouncer gives all its refusals the state of a protocol violation, so only its words tell them apart.
_POOLER = {
    "authentication failed|auth failed|no such user": _MEANING["28P01"],
    'database ".*" does not exist': _MEANING["3D000"],
    "no such database|database does not allow connections": "the pooler does not serve the URL's database",
    "login rejected|SSL required": _MEANING["28000"],
    "no more connections|connections exceeded": "the pooler has too many connections",
    "unsupported startup parameter": "the pooler refuses a setting in the URL, such as one in options",
    "server login|client_login_timeout": "the pooler cannot log in to the server",
    "query_wait_timeout": "the pooler has no connection to the server to spare",
}
# Connection, authorisation, database name, resources, and shutdown.
_OUTAGE = ("08", "28", "3D", "53300", "57P")


def worded(error: asyncpg.PostgresError, subject: str, seconds: float, source: str = "") -> FindError:
    """`source` is the statement that failed, if it is the spec's own."""
    state = error.sqlstate if re.fullmatch(r"[0-9A-Z]{5}", error.sqlstate or "") else "unknown"
    if state == "42501" and error.server_source_function == "check_enable_rls":
        meaning = _POLICY
    elif state == "42601" and error.server_source_function == "exec_parse_message":
        meaning = _SEVERAL
    elif state == "08P01":
        found = (words for phrases, words in _POOLER.items() if re.search(phrases, str(error)))
        meaning = next(
            found, "a pooler has refused it, or the protocol was violated; the server's log says why"
        )
    elif state == "57014":
        meaning = f"it was cancelled; a statement may take {seconds:g}s (postgres.timeout)"
    else:
        # asyncpg names its classes after the conditions in PostgreSQL's manual.
        condition = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__.removesuffix("Error")).lower()
        meaning = _MEANING.get(state, condition)
    if source and error.position and (rest := source[int(error.position) - 1 :][:30]):
        meaning += f", at {quoted(rest)}"
    kind = Unreachable if state.startswith(_OUTAGE) else FindError
    return kind(f"{subject} failed: {meaning} (SQLSTATE {state})")
