"""What older releases stored, in today's shape."""

import json
import sqlite3

from evaluator.spec import addresses
from evaluator.store.codec import encode


def to_format_3(db: sqlite3.Connection) -> None:
    for run_id, spec, conditions in db.execute("SELECT id, spec, conditions FROM runs").fetchall():
        upgraded = addresses.masked_conditions(json.loads(conditions))
        db.execute("UPDATE runs SET conditions = ? WHERE id = ?", (encode(upgraded), run_id))
        for model in map(json.loads(spec).get, ("model", "editor")):
            for key in addresses.keys_in(model and model["api_base"]):
                _mask_in_errors(db, run_id, key)


def _mask_in_errors(db: sqlite3.Connection, run_id: str, key: str) -> None:
    values = (key, addresses.MASK, run_id)
    query = "UPDATE runs SET error = replace(error, ?1, ?2) WHERE id = ?3"
    db.execute(query, values)
    for table in ("trials", "events"):
        db.execute(
            f"UPDATE {table} SET record = json_set(record, '$.error',"
            " replace(json_extract(record, '$.error'), ?1, ?2)) WHERE run = ?3",
            values,
        )
