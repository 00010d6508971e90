dashboard_title: City
uuid: board-1
position:
  DASHBOARD_VERSION_KEY: v2
  CHART-a:
    type: CHART
    meta:
      sliceName: Fares by area
      uuid: chart-1
metadata: {}
