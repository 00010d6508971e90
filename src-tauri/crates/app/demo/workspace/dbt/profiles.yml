demo:
  target: local
  outputs:
    local:
      type: duckdb
      path: ../warehouse.duckdb
      schema: analytics
      threads: 2
