import type { ReactNode } from "react";
import { capitalised } from "./words.ts";

interface Props<Row> {
  rows: Row[];
  keyOf: (row: Row) => string;
  /** What each column shows, by its heading. */
  columns: Record<string, (row: Row) => ReactNode>;
  actions?: false | ((row: Row) => ReactNode);
}

/** On a phone each row becomes a card, whose cells are labelled by `data-label`. */
export function Table<Row>({ rows, keyOf, columns, actions }: Props<Row>) {
  return (
    <table className="table">
      <thead>
        <tr>
          {Object.keys(columns).map((heading) => (
            <th key={heading}>{capitalised(heading)}</th>
          ))}
          {actions && (
            <th>
              <span className="unseen">Actions</span>
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {Object.entries(columns).map(([heading, show]) => (
              <td key={heading} data-label={capitalised(heading)}>
                {show(row)}
              </td>
            ))}
            {actions && <td className="row-actions">{actions(row)}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
