"""A Dagster job that runs the commands that were signed."""

import json
import os
import subprocess

from dagster import Definitions, OpExecutionContext, in_process_executor, job, op


@op
def run_dbt(context: OpExecutionContext) -> None:
    for arguments in json.loads(context.run.tags["countersign/commands"]):
        subprocess.run(["dbt", *arguments], cwd=os.environ["DBT_PROJECT"], check=True)


@job(executor_def=in_process_executor)
def rerun() -> None:
    run_dbt()


defs = Definitions(jobs=[rerun])
