version: 2

sources:
  - name: crm
    schema: raw
    config:
      meta: { owner: Platform team (demo) }
    tables:
      - name: customers

models:
  - name: dim_customers
    description: One row for each customer, with their loyalty tier.
  - name: loyalty_members
    description: The silver and gold customers.

exposures:
  - name: partner_portal
    type: dashboard
    description: Loyalty members, as partner shops see them on their own sites.
    owner: { name: BI owner (demo) }
    config:
      meta: { embedded: true }
    depends_on:
      - ref('loyalty_members')
  - name: churn_model
    type: ml
    description: Predicts which customers will leave.
    owner: { name: Data science team (demo) }
    config:
      meta: { columns: [tier, points] }
    depends_on:
      - ref('dim_customers')
