import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { CommandsDocument } from "../api/generated.ts";
import type { Pace } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Panel } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { CommandRows } from "./CommandRows.tsx";

interface Props {
  filter: { operation: string } | { target: string };
  first: number;
  pace?: Pace;
  /** Shown in place of a list that has no rows. */
  empty?: ReactNode;
}

export function RecentCommands({ filter, first, pace, empty }: Props) {
  const recent = useReading(CommandsDocument, { filter, first }, { pace });
  const all = (
    <Link to="/commands" search={filter} aria-label="All its commands">
      All
    </Link>
  );
  return (
    <Panel title="Recent commands" actions={all}>
      <Loaded from={recent}>
        {({ commands }) =>
          (commands.nodes.length === 0 && empty) || <CommandRows commands={commands.nodes} />
        }
      </Loaded>
    </Panel>
  );
}
