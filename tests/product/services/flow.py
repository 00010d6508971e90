"""A Prefect flow that runs the commands that were signed."""

import os
import subprocess

from prefect import flow


@flow
def rerun(commands: list[list[str]], full_refresh: list[str]) -> None:
    print("Rebuilding from scratch:", full_refresh)
    for arguments in commands:
        subprocess.run(["dbt", *arguments], cwd=os.environ["DBT_PROJECT"], check=True)


if __name__ == "__main__":
    rerun.serve(name="dbt")
