name: CockroachDB

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  suite-and-drill:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      ANAMNESIS_TEST_URL: cockroachdb://root@127.0.0.1:26257,127.0.0.1:26258,127.0.0.1:26259/defaultdb?sslmode=disable
      COMPOSE_FILE: deploy/cockroach.yaml
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Start three nodes
        run: |
          docker compose up --detach
          timeout 120 sh -c 'until docker compose exec -T roach1 cockroach init --insecure; do sleep 2; done'
          docker compose exec -T roach1 cockroach sql --insecure \
            --execute 'SET CLUSTER SETTING feature.vector_index.enabled = true'
      - run: make test
      - name: Kill a node, then freeze one
        run: |
          .venv/bin/python -m drill \
            --fault 'docker compose kill roach1' 'docker compose start roach1 && sleep 30' \
            --fault 'docker compose pause roach2' 'docker compose unpause roach2'
