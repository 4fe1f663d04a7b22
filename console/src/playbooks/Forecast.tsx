import { useQuery } from "@tanstack/react-query";
import { ask } from "../api/gateway.ts";
import { type CommandDetailFragment, ForecastDocument } from "../api/generated.ts";
import { Notice } from "../ui/Notice.tsx";
import { Loaded } from "../ui/states.tsx";
import { count } from "../ui/words.ts";
import { reportOf } from "./evidence.ts";
import { Report } from "./Report.tsx";

/** It has data only once it holds the forecast that this command's digest covers. That never changes. */
export function useForecast({ id, gate, execution }: CommandDetailFragment) {
  return useQuery({
    queryKey: ["forecast", id, gate.digest],
    async queryFn() {
      const { digest, preview } = (await ask(ForecastDocument, { id })).command.gate;
      if (digest !== gate.digest) throw new Error("The command has moved on since this page read it.");
      const report = reportOf(preview?.forecast?.document, execution?.servers ?? []);
      if (!report) throw new Error("This console cannot read the forecast. Reload the page.");
      return report;
    },
    enabled: Boolean(gate.preview?.forecast),
    staleTime: "static",
  });
}

export function Forecast({ command }: { command: CommandDetailFragment }) {
  const totals = command.gate.preview?.forecast;
  const reading = useForecast(command);
  const gaps = [
    totals?.unpredicted && `could not predict ${count(totals.unpredicted, "task")}`,
    !totals?.complete && "stopped early",
  ].filter(Boolean);
  return (
    <div className="stack tight">
      {gaps.length > 0 && (
        <Notice tone="warn">Check mode {gaps.join(", and ")}, so a run may do more than is shown.</Notice>
      )}
      <Loaded from={reading}>{(report) => <Report report={report} />}</Loaded>
    </div>
  );
}
