import { Link } from "@tanstack/react-router";
import { DisagreementsDocument, type DisagreementsQuery, type InstanceFragment } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { Badge } from "../ui/Badge.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Table } from "../ui/Table.tsx";
import { Ago } from "../ui/Time.tsx";
import { count, exact, visible } from "../ui/words.ts";

type Sighting = DisagreementsQuery["disagreements"]["nodes"][number]["sightings"][number];

export const Version = ({ version }: { version: string | null }) =>
  version?.trim() ? <code>{exact(version)}</code> : <Badge tone="warn">Unknown</Badge>;

export function Disagreements({ instances }: { instances: InstanceFragment[] }) {
  const disagreements = useListing(DisagreementsDocument, {}, (data) => data.disagreements, SLOW);
  const silent = instances.filter(({ standing }) => standing === "NOT_REPORTED").length;
  const stale = instances.filter(({ standing }) => standing === "STALE").length;
  const lead = [
    "An unknown version counts as differing.",
    silent > 0 && `Not compared, for lack of a report: ${count(silent, "instance")}.`,
    stale > 0 && `Compared by a stale report: ${count(stale, "instance")}.`,
  ];
  const empty = (
    <Empty
      title={
        instances.length - silent < 2 ? "Too few reports to compare" : "The reports show no disagreement"
      }
    />
  );
  return (
    <Panel title="Where instances disagree" lead={lead.filter(Boolean).join(" ")}>
      <Listed from={disagreements} empty={empty}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ module }) => module}
            columns={{
              module: ({ module }) => <bdi>{exact(module)}</bdi>,
              versions: ({ sightings }) => <Versions sightings={sightings} />,
            }}
          />
        )}
      </Listed>
    </Panel>
  );
}

function Versions({ sightings }: { sightings: Sighting[] }) {
  const versions = [...new Set(sightings.map(({ version }) => version))];
  return (
    <ul className="versions">
      {versions.map((version) => (
        <li key={JSON.stringify(version)}>
          <Version version={version} />
          <div className="cluster">
            {sightings
              .filter((sighting) => sighting.version === version)
              .map(({ deployment, server, isStale, reportedAt }) => (
                <small key={`${deployment}/${server}`}>
                  <Link to="/deployments/$name" params={{ name: deployment }}>
                    {deployment} on {visible(server)}
                  </Link>
                  {isStale && (
                    <>
                      {" "}
                      (stale, <Ago at={reportedAt} />)
                    </>
                  )}
                </small>
              ))}
          </div>
        </li>
      ))}
    </ul>
  );
}
