import type { ComponentType } from "react";
import { Redirect, Route, Switch } from "wouter";
import { Loading } from "../components/States";
import { deferred } from "../lib/deferred";
import { routes } from "../lib/routes";
import { OverviewScreen } from "../screens/overview/OverviewScreen";

function screen<Props extends object>(importIt: () => Promise<{ default: ComponentType<Props> }>) {
  return deferred(async () => (await importIt()).default, <Loading />);
}

const AccessScreen = screen(() => import("../screens/access/AccessScreen"));
const AssetScreen = screen(() => import("../screens/asset/AssetScreen"));
const AuditScreen = screen(() => import("../screens/audit/AuditScreen"));
const CatalogScreen = screen(() => import("../screens/catalog/CatalogScreen"));
const InboxScreen = screen(() => import("../screens/inbox/InboxScreen"));
const ChangesScreen = screen(() => import("../screens/changes/ChangesScreen"));
const IncidentScreen = screen(() => import("../screens/incident/IncidentScreen"));
const IncidentsScreen = screen(() => import("../screens/incidents/IncidentsScreen"));
const LinksScreen = screen(() => import("../screens/links/LinksScreen"));
const MaskingScreen = screen(() => import("../screens/masking/MaskingScreen"));
const MetricsScreen = screen(() => import("../screens/metrics/MetricsScreen"));
const MigrationsScreen = screen(() => import("../screens/migrations/MigrationsScreen"));
const ReceiptsScreen = screen(() => import("../screens/receipts/ReceiptsScreen"));
const ReviewScreen = screen(() => import("../screens/review/ReviewScreen"));
const SettingsScreen = screen(() => import("../screens/settings/SettingsScreen"));
const SpendScreen = screen(() => import("../screens/spend/SpendScreen"));
const GraphScreen = screen(() => import("../screens/graph/GraphScreen"));

export function Screens() {
  return (
    <Switch>
      <Route path={routes.overview} component={OverviewScreen} />
      <Route path={routes.inbox} component={InboxScreen} />
      <Route path={routes.catalog} component={CatalogScreen} />
      <Route path={routes.incidents} component={IncidentsScreen} />
      <Route path="/incidents/:id">{({ id }) => <IncidentScreen id={id} />}</Route>
      <Route path="/review/:id">{({ id }) => <ReviewScreen id={id} />}</Route>
      <Route path={routes.changes} component={ChangesScreen} />
      <Route path={routes.graph()} component={GraphScreen} />
      <Route path="/asset" component={AssetScreen} />
      <Route path={routes.links} component={LinksScreen} />
      <Route path={routes.metrics} component={MetricsScreen} />
      <Route path={routes.spend} component={SpendScreen} />
      <Route path={routes.access} component={AccessScreen} />
      <Route path={routes.masking} component={MaskingScreen} />
      <Route path={routes.migrations()} component={MigrationsScreen} />
      <Route path={routes.receipts()} component={ReceiptsScreen} />
      <Route path={routes.audit} component={AuditScreen} />
      <Route path={routes.settings} component={SettingsScreen} />
      <Redirect to={routes.overview} replace />
    </Switch>
  );
}
