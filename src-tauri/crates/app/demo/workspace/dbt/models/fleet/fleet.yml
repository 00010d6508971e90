version: 2

sources:
  - name: dispatch
    schema: raw
    config:
      meta: { owner: Dispatch team (demo) }
    tables:
      - name: trips
        description: Delivery trips, replicated from the dispatch app.
      - name: vehicles

models:
  - name: dim_vehicles
    description: One row for each delivery van.
    columns:
      - name: vehicle_id
        data_tests: [unique]
  - name: fct_trips
    description: One row for each delivery trip, with its van's depot.
    config:
      meta: { owner: Data owner (demo) }
    columns:
      - name: vehicle_id
        data_tests: [not_null]
