import type { Team } from "../../../api/bindings";
import { myName } from "../../../lib/rights";
import { Applicants } from "./Applicants";
import { Contacts } from "./Contacts";
import { Members } from "./Members";
import { MyKey } from "./MyKey";
import { Safeguards } from "./Safeguards";
import { WayBack } from "./WayBack";

export function PeopleTab({ team }: { team: Team }) {
  return (
    <>
      <WayBack team={team} />
      <MyKey team={team} />
      {myName(team) && team.people.applicants.length > 0 && <Applicants team={team} />}
      <Members team={team} />
      <Contacts />
      <Safeguards team={team} />
    </>
  );
}
