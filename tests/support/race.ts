import type { Cloud } from "./cloud.ts";
import { scratch } from "./program.ts";

/** Runs two installs from two machines, holding each back until both have seen an empty account. */
export async function raceFirstInstalls(cloud: Cloud) {
  const arrivals = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const both = Promise.all(arrivals.map(({ promise }) => promise));
  const runs = arrivals.map(({ resolve }) =>
    cloud
      .run(["install", "--yes"], {
        cwd: scratch(),
        async afterCall({ path }) {
          // The Workers are the last thing that a plan looks at.
          if (!path.endsWith("/mnemose-gateway-production/deployments")) return;
          resolve();
          await both;
        },
      })
      .finally(resolve),
  );
  const [winner, loser] = (await Promise.all(runs)).sort((left, right) => left.code - right.code);
  return { winner, loser };
}
