// A task is carried out by an owner, since Countersign only reads the warehouse.

/** The statements as one script, ready to paste. */
export function scriptOf(statements: string[]): string {
  // A semicolon at the end of a comment would be part of it.
  const end = (statement: string) => (/--[^\n]*$/.test(statement) ? "\n;" : ";");
  const between = statements.some((statement) => statement.includes("\n")) ? "\n\n" : "\n";
  return statements.map((statement) => statement + end(statement)).join(between);
}
