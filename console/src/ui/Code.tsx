import type { ReactNode } from "react";
import { spell } from "./json.ts";
import { visible } from "./words.ts";

export const Code = ({ text }: { text: string }) => <pre className="code">{visible(text)}</pre>;

export const Json = ({ value }: { value: unknown }) => <pre className="code">{spell(value, 2)}</pre>;

export function Fold({ title, open, children }: { title: ReactNode; open?: boolean; children: ReactNode }) {
  return (
    <details className="fold" open={open}>
      <summary>{title}</summary>
      <div className="stack tight">{children}</div>
    </details>
  );
}
