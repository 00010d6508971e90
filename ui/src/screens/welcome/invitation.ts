// The text that an admin sends to an owner, and how the owner's window reads it back.

export function invitation(workspace: string, storeUrl: string, admin: string): string {
  return [
    `Please join ${workspace} in Countersign, to review and sign fixes to the data under your dashboards. You need no SQL.`,
    "",
    "1. Open Countersign, and choose Join.",
    `2. Paste this address: ${storeUrl}`,
    "3. Enter the password, which I will give you separately.",
    "4. Create your key, and read me the fingerprint that it shows. I then admit you.",
    "",
    admin,
  ].join("\n");
}

/** The whole invitation may be pasted. A field of one line drops or replaces its line ends. */
export function addressIn(text: string): string {
  // A mail program puts its mark before each line that it quotes, and may break one anywhere.
  const invited = /address:[\s>]*(\S+?)[\s>]*3\.[\s>]+Enter/.exec(text);
  return invited?.[1] ?? text.trim();
}

/** One folder a store, named after its database, since the folder names the workspace. */
export function folderFor(address: string): string {
  const [, server, database] = /^\w+:\/\/(?:[^/]*@)?([^/?]+)\/([^?]+)/.exec(address) ?? [];
  const name = (part: string) => part.replace(/[^\w.-]+|^\.+/g, "-");
  return server && database ? `~/Countersign/${name(server)}/${name(database)}` : "";
}
