dashboard_title: Fleet today
uuid: 0d6f0c1e-0000-4000-8000-000000000004
position:
  CHART-minutes:
    type: CHART
    meta:
      sliceName: Minutes driven by depot
      uuid: 0d6f0c1e-0000-4000-8000-000000000003
