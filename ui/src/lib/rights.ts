// What the window offers to whom. The ledger decides for itself what each signature may do.

import type { Domain, Member, Team } from "../api/bindings";

export function isActive(member: Member): boolean {
  return member.keys.at(-1)?.state === "current";
}

export function activeNames(team: Team): string[] {
  return team.people.members.filter(isActive).map(({ name }) => name);
}

export function adminNames(team: Team): string[] {
  const admins = team.people.members.filter((member) => member.is_admin && isActive(member));
  return admins.map(({ name }) => name);
}

/** Null unless this machine's key is a member's: an applicant can call themselves anything. */
export function myName({ me }: Team): string | null {
  return me?.standing === "member" || me?.standing === "admin" ? me.person.name : null;
}

export function isAdmin({ me }: Team): boolean {
  return me?.standing === "admin";
}

export function isOwner(team: Team, domain: Domain): boolean {
  return domain.owners.some((owner) => owner === myName(team));
}

export function domainsOf(team: Team, name: string): Domain[] {
  return team.domains.map(({ domain }) => domain).filter(({ owners }) => owners.includes(name));
}

export function mayResume(team: Team): boolean {
  return isAdmin(team) || team.domains.some(({ domain }) => isOwner(team, domain));
}
