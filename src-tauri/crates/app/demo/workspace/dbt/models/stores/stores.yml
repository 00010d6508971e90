version: 2

sources:
  - name: tills
    schema: raw
    config:
      meta: { owner: Retail systems team (demo) }
    tables:
      - name: sale_lines
        description: Till receipts, from the file that each region sends every night.
      - name: stores

models:
  - name: fct_store_sales
    description: One row for each line of a till receipt.
    config:
      meta: { owner: Data owner (demo) }
