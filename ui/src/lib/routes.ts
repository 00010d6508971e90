// Asset ids hold slashes, percent signs and anything else, so they travel in the query string.

export const routes = {
  overview: "/",
  inbox: "/inbox",
  catalog: "/catalog",
  incidents: "/incidents",
  incident: (id: string) => `/incidents/${id}`,
  review: (id: string) => `/review/${id}`,
  graph: (asset?: string, column?: string | null) => withQuery("/graph", { asset, column }),
  asset: (asset: string, column?: string | null) => withQuery("/asset", { asset, column }),
  changes: "/changes",
  spend: "/spend",
  access: "/access",
  masking: "/masking",
  migrations: (id?: string) => withQuery("/migrations", { id }),
  links: "/links",
  metrics: "/metrics",
  receipts: (id?: string) => withQuery("/receipts", { id }),
  audit: "/audit",
  auditOf: (filter: Record<string, string>) => withQuery("/audit", filter),
  settings: "/settings",
};

function withQuery(path: string, values: Record<string, string | null | undefined>): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) query.set(name, value);
  const text = query.toString();
  return text ? `${path}?${text}` : path;
}
