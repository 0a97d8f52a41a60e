name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  readme:
    name: README commands on Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make demo
      - run: make test

  engines:
    name: Every engine, with Elasticsearch ${{ matrix.elasticsearch }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        elasticsearch: ["8.19.0", "9.1.0"]
    services:
      elasticsearch:
        image: elasticsearch:${{ matrix.elasticsearch }}
        env:
          discovery.type: single-node
          ELASTIC_PASSWORD: throwaway
          xpack.security.http.ssl.enabled: "false"
          cluster.routing.allocation.disk.threshold_enabled: "false"
          ES_JAVA_OPTS: -Xms1g -Xmx1g
        ports: ["127.0.0.1:9200:9200"]
        options: >-
          --health-cmd "curl --fail --user elastic:throwaway localhost:9200/_cluster/health"
          --health-interval 5s --health-retries 30
    env:
      OVERHEARD_TEST_CLUSTER: http://elastic:throwaway@127.0.0.1:9200
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      - run: make lint
      - run: make test
