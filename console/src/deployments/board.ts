import { useQuery } from "@tanstack/react-query";
import { ask, readAll } from "../api/gateway.ts";
import { DeploymentsDocument } from "../api/generated.ts";
import { nextWait, SLOW } from "../api/pace.ts";

/** All of them, since what is said of the fleet must count each. At most 100 are not decommissioned. */
export const useDeployments = () =>
  useQuery({
    queryKey: ["deployments"],
    queryFn: () => readAll(async (after) => (await ask(DeploymentsDocument, { after })).deployments),
    refetchInterval: ({ state }) => nextWait(SLOW, state),
  });
