# Add to .gitlab-ci.yml, and turn on "Pipelines must succeed".
#
# Variables: COUNTERSIGN_SOURCE, the git URL that Countersign is installed from; COUNTERSIGN_ROOT,
# the ledger's root; and the passwords that your countersign.toml and profiles.yml name. Mark
# DEPLOYER_PASSWORD as protected. requirements.txt has dbt and its adapter.
.countersign:
  image: rust:1
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update && apt-get install -y python3-venv
    - python3 -m venv /opt/dbt && . /opt/dbt/bin/activate
    - cargo install --locked --git "$COUNTERSIGN_SOURCE" --no-default-features
    - pip install -r requirements.txt
    - dbt deps

gate:
  extends: .countersign
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DBT_USER: reader
    DBT_PASSWORD: $READER_PASSWORD
  script:
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - countersign gate --base FETCH_HEAD --root "$COUNTERSIGN_ROOT"

repair:
  extends: .countersign
  stage: deploy
  resource_group: production
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    DBT_USER: deployer
    DBT_PASSWORD: $DEPLOYER_PASSWORD
  script:
    - countersign gate --deploy --root "$COUNTERSIGN_ROOT" > /tmp/repair.sh
    - sh -e /tmp/repair.sh || { countersign ran --failed; exit 1; }
    - countersign ran
