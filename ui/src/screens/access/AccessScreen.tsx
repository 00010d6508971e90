import { KeyRound, Plus, RefreshCw } from "lucide-react";
import { useState } from "react";
import type { GrantView } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { NeedsWarehouse } from "../../components/NeedsWarehouse";
import { Page, Section } from "../../components/Page";
import { Empty, Loaded, Notice } from "../../components/States";
import { count } from "../../lib/format";
import { GrantRow } from "./GrantRow";
import { grouped } from "./grants";
import { RequestDialog } from "./RequestDialog";

export default function AccessScreen() {
  const read = useRead("access", {});
  // The dialog outlasts the empty state, which its own request removes.
  const [requesting, setRequesting] = useState(false);
  const request = (variant: "plain" | "primary") => (
    <NeedsWarehouse>
      <Button
        variant={variant}
        icon={Plus}
        aria-haspopup="dialog"
        onClick={() => setRequesting(true)}
      >
        Request access…
      </Button>
    </NeedsWarehouse>
  );
  return (
    <Page
      title="Access"
      actions={
        <>
          {!!read.data?.grants.length && (
            <Button
              variant="quiet"
              icon={RefreshCw}
              busy={read.isFetching}
              onClick={() => read.refetch()}
            >
              Look again
            </Button>
          )}
          {request("plain")}
        </>
      }
    >
      <Loaded read={read}>
        {({ grants }) =>
          grants.length === 0 ? (
            <Empty icon={KeyRound} title="Nobody has asked for access" action={request("primary")}>
              Name the tables or dashboards, and Countersign drafts the smallest grant that serves
              them. When it expires, Countersign proposes the revoke.
            </Empty>
          ) : (
            <Grants grants={grants} />
          )
        }
      </Loaded>
      {requesting && <RequestDialog onClose={() => setRequesting(false)} />}
    </Page>
  );
}

function Grants({ grants }: { grants: GrantView[] }) {
  const outlived = grants.filter(({ state }) => state === "outlived").length;
  return (
    <>
      {outlived > 0 && (
        <Notice
          tone="bad"
          title={count(
            outlived,
            "grant is expired and still granted",
            "grants are expired and still granted",
          )}
        >
          A grant does not end by itself. The role can read until an owner signs the revoke and runs
          it.
        </Notice>
      )}
      {grouped(grants).map(([heading, members]) => (
        <Section key={heading} title={heading} detail={members.length}>
          <Rows items={members} first={heading === "Ended" ? 5 : 100}>
            {(view) => <GrantRow key={view.proposal.id} view={view} />}
          </Rows>
        </Section>
      ))}
    </>
  );
}
