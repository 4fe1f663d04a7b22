import type { DeploymentFragment, InstanceFragment, Stage } from "../api/generated.ts";
import { Badge } from "../ui/Badge.tsx";
import { Ago, Moment } from "../ui/Time.tsx";
import { exact, labelOf, visible } from "../ui/words.ts";
import { shortened, verdictOn } from "./standing.ts";

/** A stage is no sign of health, so it has no colour. */
export const StageTag = ({ stage }: { stage: Stage }) => <span className="tag">{labelOf(stage)}</span>;

export const Release = ({ id }: { id: string }) => <code title={exact(id)}>{exact(shortened(id))}</code>;

/** What is meant to be, beside what the servers say. */
export function Comparison({ deployment }: { deployment: DeploymentFragment }) {
  const { stage, since, releases, retainedUntil, isProvisioned, instances } = deployment;
  const isGone = stage === "DECOMMISSIONED";
  return (
    <dl className="comparison">
      <div className="intent">
        <dt>Intent</dt>
        <dd className="stack tight">
          <p className="cluster">
            <StageTag stage={stage} />
            <small>
              <Ago at={since} />
            </small>
          </p>
          {releases[0] && (
            <p>
              Release <Release id={releases[0]} />
            </p>
          )}
          {retainedUntil && (
            <p>
              Kept until <Moment at={retainedUntil} />
            </p>
          )}
          {!isProvisioned && !isGone && (
            <p>
              <Badge tone="warn">{stage === "PLANNED" ? "Not provisioned" : "Edit not provisioned"}</Badge>
            </p>
          )}
        </dd>
      </div>
      <div className="observed">
        <dt>Observed</dt>
        {instances.map((instance) => (
          <Observation key={instance.server} instance={instance} isProvisioned={isProvisioned} />
        ))}
        {instances.length === 0 && <dd className="muted">No server is expected to report.</dd>}
      </div>
    </dl>
  );
}

function Observation({ instance, isProvisioned }: { instance: InstanceFragment; isProvisioned: boolean }) {
  const { server, reportedAt, release, differences } = instance;
  const [tone, verdict] = verdictOn(instance, isProvisioned);
  return (
    <dd>
      <p className="cluster">
        <strong>{visible(server)}</strong>
        <Badge tone={tone}>{verdict}</Badge>
        {reportedAt && (
          <small>
            Reported {release ? <Release id={release} /> : "an unknown release"} <Ago at={reportedAt} />
          </small>
        )}
      </p>
      {differences.map((text) => (
        <p key={text} className="annotation">
          <bdi>{visible(shortened(text))}</bdi>
        </p>
      ))}
    </dd>
  );
}
