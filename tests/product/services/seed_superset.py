"""Gives Superset a dashboard on a table, or asks for its chart as a viewer would.

Arguments: Superset's URL, then `seed WAREHOUSE_URL`, `view` or `force`.
"""

import json
import sys
from typing import Any

import requests

api = f"{sys.argv[1]}/api/v1"
session = requests.Session()
session.trust_env = False
login = {"username": "admin", "password": "pw", "provider": "db"}
token = session.post(f"{api}/security/login", json=login).json()["access_token"]
session.headers["Authorization"] = f"Bearer {token}"
session.headers["X-CSRFToken"] = session.get(f"{api}/security/csrf_token/").json()["result"]


def create(kind: str, **fields: Any) -> int:
    reply = session.post(f"{api}/{kind}/", json=fields)
    assert reply.ok, reply.text
    return int(reply.json()["id"])


if sys.argv[2] == "seed":
    database = create("database", database_name="shop", sqlalchemy_uri=sys.argv[3])
    dataset = create("dataset", database=database, schema="analytics", table_name="fct")
    dashboard = create("dashboard", dashboard_title="Takings board")
    query = {"datasource": {"id": dataset, "type": "table"}, "queries": [{"metrics": ["count"]}]}
    create(
        "chart",
        slice_name="Payments",
        datasource_id=dataset,
        datasource_type="table",
        viz_type="big_number_total",
        params=json.dumps({"metric": "count"}),
        query_context=json.dumps(query),
        dashboards=[dashboard],
    )
else:
    reply = session.get(f"{api}/chart/1/data/", params={"force": "true"} if sys.argv[2] == "force" else {})
    print(reply.json()["result"][0]["data"][0]["count"])
