"""An Airflow DAG, for versions 2 and 3, that runs the commands that were signed."""

import os
import subprocess
from typing import Any

try:
    from airflow.sdk import dag, task
except ImportError:
    from airflow.decorators import dag, task


@task
def run_dbt(**context: Any) -> None:
    for arguments in context["dag_run"].conf["commands"]:
        subprocess.run(["dbt", *arguments], cwd=os.environ["DBT_PROJECT"], check=True)


@dag(schedule=None)
def rerun() -> None:
    run_dbt()


rerun()
