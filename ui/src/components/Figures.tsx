import type { ReactNode } from "react";
import { useFold } from "../lib/useFold";
import { ShowMore } from "./Disclosure";

const FIRST_ROWS = 6;

/** A table of numbers, whose first column names each row. Nothing is drawn without rows. */
export function Figures({ columns, rows }: { columns: string[]; rows: ReactNode[][] }) {
  const { shown, left, unfold } = useFold(rows, FIRST_ROWS);
  if (rows.length === 0) return null;

  return (
    <div className="rows">
      <table className="figures">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column} className={column === 0 ? "wrap-anywhere" : undefined}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {left > 0 && <ShowMore left={left} onClick={unfold} />}
    </div>
  );
}
