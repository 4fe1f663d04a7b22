// The commands that the operator requested for an incident.

import { useQuery } from "@tanstack/react-query";
import { ask } from "../api/gateway.ts";
import { StepDocument, type StepQuery } from "../api/generated.ts";
import { nextWait, STEADY } from "../api/pace.ts";
import { CommandLink } from "../commands/CommandRows.tsx";
import { isFinal } from "../commands/states.tsx";
import { Loaded } from "../ui/states.tsx";

/** An interrupted command may yet be resolved. */
const isSettled = (data: StepQuery | undefined) =>
  data && isFinal(data.command.state) && data.command.state !== "INTERRUPTED";

/** A settled one is read only once, or each decision on a page of remedies would read all their evidence again. */
export const useStep = (id: string) =>
  useQuery({
    queryKey: ["step", id],
    queryFn: () => ask(StepDocument, { id }),
    staleTime: ({ state }) => (isSettled(state.data) ? "static" : 0),
    refetchInterval: ({ state }) => (isSettled(state.data) ? false : nextWait(STEADY, state)),
  });

export function Steps({ ids }: { ids: string[] }) {
  return (
    <ul className="rows">
      {ids.map((id) => (
        <Step key={id} id={id} />
      ))}
    </ul>
  );
}

function Step({ id }: { id: string }) {
  return (
    <li>
      <Loaded from={useStep(id)}>{({ command }) => <CommandLink command={command} />}</Loaded>
    </li>
  );
}
