# Save as .github/workflows/countersign.yml, and make the job `gate` a required check.
#
# Variables: COUNTERSIGN_SOURCE, the git URL that Countersign is installed from, and
# COUNTERSIGN_ROOT, the ledger's root. The secrets are those that your countersign.toml and
# profiles.yml name. requirements.txt has dbt and its adapter.
name: Countersign

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  SOURCE: ${{ vars.COUNTERSIGN_SOURCE }}
  ROOT: ${{ vars.COUNTERSIGN_ROOT }}
  STORE_PASSWORD: ${{ secrets.STORE_PASSWORD }}
  READER_PASSWORD: ${{ secrets.READER_PASSWORD }}

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    env:
      DBT_USER: reader
      DBT_PASSWORD: ${{ secrets.READER_PASSWORD }}
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install
        run: |
          cargo install --locked --git "$SOURCE" --no-default-features
          pip install -r requirements.txt
          dbt deps
      - name: Gate
        run: countersign gate --base "$BASE" --root "$ROOT"

  repair:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    concurrency: production
    env:
      DBT_USER: deployer
      DBT_PASSWORD: ${{ secrets.DEPLOYER_PASSWORD }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install
        run: |
          cargo install --locked --git "$SOURCE" --no-default-features
          pip install -r requirements.txt
          dbt deps
      - name: Repair
        run: |
          countersign gate --deploy --root "$ROOT" > "$RUNNER_TEMP/repair.sh"
          sh -e "$RUNNER_TEMP/repair.sh" || { countersign ran --failed; exit 1; }
          countersign ran
