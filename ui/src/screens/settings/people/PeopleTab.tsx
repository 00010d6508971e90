import type { Team } from "../../../api/bindings";
import { Applicants } from "./Applicants";
import { Members } from "./Members";
import { MyKey } from "./MyKey";
import { Safeguards } from "./Safeguards";

export function PeopleTab({ team }: { team: Team }) {
  return (
    <>
      <MyKey team={team} />
      {team.people.applicants.length > 0 && <Applicants team={team} />}
      <Members team={team} />
      <Safeguards team={team} />
    </>
  );
}
