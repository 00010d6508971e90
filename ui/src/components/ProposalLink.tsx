import { ChevronRight } from "lucide-react";
import { Link } from "wouter";
import type { ProposalSummary } from "../api/bindings";
import { routes } from "../lib/routes";
import { PROPOSAL_STATUS } from "../lib/words";
import { Dot } from "./Badge";
import { buttonClass } from "./Button";

type Props = {
  proposal: ProposalSummary;
  name?: string;
  /** Said once it is done, where its green would make what has gone wrong since look fine. */
  whenDone?: string;
};

/** Says where a proposal stands, and opens it. */
export function ProposalLink({ proposal, name, whenDone }: Props) {
  const link = { href: routes.review(proposal.id), title: proposal.title, "data-row": true };
  if (whenDone && proposal.status === "done") {
    return (
      <Link {...link} className={buttonClass("quiet", true)}>
        {whenDone}
      </Link>
    );
  }

  const status = PROPOSAL_STATUS[proposal.status];
  return (
    <Link {...link} className={buttonClass("plain", true)}>
      <span aria-hidden className="ml-0.5 flex">
        <Dot {...status} />
      </span>
      {name ? `${name}: ${status.text.toLowerCase()}` : status.text}
      <ChevronRight className="-ml-0.5 size-3.5 text-faint" />
    </Link>
  );
}
