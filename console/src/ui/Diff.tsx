import type { ReactNode } from "react";
import type { Line } from "./difference.ts";
import { spell, spellKey } from "./json.ts";

const LOOKS = {
  removed: { Tag: "del", sign: "−", word: "now", tone: "bad" },
  added: { Tag: "ins", sign: "+", word: "afterwards", tone: "good" },
  same: { Tag: "span", sign: "", word: "", tone: undefined },
} as const;

export function Diff({ lines }: { lines: Line[] }) {
  return (
    <ul className="diff">
      {lines.map(({ mark, path, value }) => (
        <DiffRow key={JSON.stringify([mark, path])} mark={mark}>
          {path.map(spellKey).join(".")}: <b>{spell(value)}</b>
        </DiffRow>
      ))}
    </ul>
  );
}

export function DiffRow({ mark, children }: { mark: Line["mark"]; children: ReactNode }) {
  const { Tag, sign, word, tone } = LOOKS[mark];
  return (
    <li data-tone={tone}>
      <span aria-hidden>{sign}</span>
      <span className="unseen">{word}</span>
      <Tag>{children}</Tag>
    </li>
  );
}
