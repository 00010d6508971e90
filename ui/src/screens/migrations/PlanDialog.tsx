import { useState } from "react";
import { Link, useLocation } from "wouter";
import type { AssetSummary } from "../../api/bindings";
import { useAction, useRead } from "../../api/hooks";
import { AssetsField } from "../../components/AssetsField";
import { SelectField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { ErrorNotice, Loading, Notice } from "../../components/States";
import { optionsOf } from "../../lib/lists";
import { routes } from "../../lib/routes";
import { settingsTab } from "../../lib/settingsTabs";
import { inUse, withRole } from "../settings/connections/catalog";
import { RenameFields } from "./RenameFields";
import { schemasOf } from "./renames";
import type { Rename } from "./renames";

export function PlanDialog({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const kinds = useRead("connection_kinds", {});
  const connections = useRead("connections", {});
  const [picked, setPicked] = useState<{ from?: string; to?: string }>({});
  const [assets, setAssets] = useState<AssetSummary[]>([]);
  const [renames, setRenames] = useState<Rename[]>([]);
  const plan = useAction("plan_migration", { job: "Planning the waves" });
  const catalog = { kinds: kinds.data ?? [], all: connections.data ?? [] };
  const names = withRole(catalog, "warehouse").map(({ name }) => name);
  const from = picked.from ?? inUse(catalog, "warehouse") ?? names[0];
  const targets = names.filter((name) => name !== from);
  const to = targets.find((name) => name === picked.to) ?? targets[0];
  const { schemas, problem } = schemasOf(renames);
  const error = kinds.error ?? connections.error;
  const onSuccess = ({ id }: { id: string }) => {
    onClose();
    navigate(routes.migrations(id));
  };
  return (
    <FormDialog
      title="Plan a migration"
      description="Countersign orders the tables into waves, and proposes the first. It copies no data."
      submit="Plan the waves"
      action={plan}
      disabled={!to || problem !== null}
      onClose={onClose}
      onSubmit={() =>
        to && plan.mutate({ from, to, assets: assets.map(({ id }) => id), schemas }, { onSuccess })
      }
    >
      {error ? (
        <ErrorNotice error={error} />
      ) : kinds.isPending || connections.isPending ? (
        <Loading />
      ) : from && to ? (
        <>
          <div className="flex gap-3">
            <SelectField
              label="From"
              options={optionsOf(names)}
              value={from}
              onChange={(name) => setPicked({ ...picked, from: name })}
            />
            <SelectField
              label="To"
              options={optionsOf(targets)}
              value={to}
              onChange={(name) => setPicked({ ...picked, to: name })}
            />
          </div>
          <AssetsField
            label="What moves"
            help="Each moves with all that feeds it. Add none to move every table."
            value={assets}
            onChange={setAssets}
          />
          <RenameFields value={renames} onChange={setRenames} problem={problem} />
        </>
      ) : (
        <Notice tone="neutral" title="A migration needs two warehouses">
          Add the one to move to under{" "}
          <Link href={settingsTab("connections")} className="link">
            Connections
          </Link>
          . A login that can only read is enough.
        </Notice>
      )}
    </FormDialog>
  );
}
