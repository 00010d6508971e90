import { useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { useArrival } from "../../../api/arrival";
import type { Team } from "../../../api/bindings";
import { buttonClass } from "../../../components/Button";
import { Notice } from "../../../components/States";
import { myName } from "../../../lib/rights";
import { useWorkspace } from "../../../lib/workspace";

/** Takes a newcomer back to the page of their link, as soon as they are admitted. */
export function WayBack({ team }: { team: Team }) {
  const [, navigate] = useLocation();
  const { path } = useWorkspace();
  const page = useArrival()?.page;
  const isMember = myName(team) !== null;
  const [wasMember] = useState(isMember);
  const href = !wasMember && page?.workspace === path ? page.href : null;
  useEffect(() => {
    if (href && isMember) navigate(href);
  }, [href, isMember, navigate]);
  if (!href) return null;
  return (
    <Notice
      tone="accent"
      title={
        team.me?.standing === "applicant"
          ? "Your request is with the admins"
          : `To sign ${page?.id}, you need a key that an admin has admitted`
      }
      action={
        <Link href={href} className={buttonClass()}>
          Read it meanwhile
        </Link>
      }
    >
      {`This page takes you back to ${page?.id} as soon as you are admitted.`}
    </Notice>
  );
}
