// The user in a database's address, which may be half typed and so no URL yet.

const PARTS = /^(\w+:\/\/)?(?:([^/?#]*)@)?(.*)$/s;

export function loginOf(address: string): string {
  const name = PARTS.exec(address)?.[2]?.split(":")[0] ?? "";
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

/** A password in the address was the other user's, and goes with them. */
export function withLogin(address: string, login: string): string {
  const [, scheme = "postgres://", , rest = ""] = PARTS.exec(address) ?? [];
  return `${scheme}${login && `${encodeURIComponent(login)}@`}${rest}`;
}
