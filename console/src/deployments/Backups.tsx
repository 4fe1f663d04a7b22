import { Link } from "@tanstack/react-router";
import { type BackupFragment, BackupsDocument, type DeploymentFragment } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useListing } from "../api/reading.ts";
import { Badge } from "../ui/Badge.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { Ago, Moment } from "../ui/Time.tsx";
import { count, labelOf, visible } from "../ui/words.ts";
import { ActionLink } from "./ActionLink.tsx";

export function Backups({ deployment }: { deployment: DeploymentFragment }) {
  const backups = useListing(BackupsDocument, { deployment: deployment.name }, (data) => data.backups, SLOW);
  return (
    <Panel
      title="Backups"
      lead="One is verified once it has been restored, with the same tables and row counts."
      actions={<ActionLink deployment={deployment} action="backup" />}
    >
      <Listed from={backups} empty={<Empty title="It has no backup" />}>
        {(nodes) => (
          <ul className="rows padded">
            {nodes.map((backup) => (
              <Row key={backup.id} deployment={deployment} backup={backup} />
            ))}
          </ul>
        )}
      </Listed>
    </Panel>
  );
}

function Row({ deployment, backup }: { deployment: DeploymentFragment; backup: BackupFragment }) {
  const { id, state, cause, takenAt, verifiedAt, copy, bytes, tables, rows } = backup;
  const isVerified = state === "VERIFIED";
  return (
    <li className="backup">
      <div>
        <p className="cluster">
          <Link to="/commands/$id" params={{ id }}>
            <Moment at={takenAt} />
          </Link>
          <Badge tone={isVerified ? "good" : "warn"}>{labelOf(state)}</Badge>
          {isVerified && verifiedAt && (
            <small>
              <Ago at={verifiedAt} />
            </small>
          )}
        </p>
        {cause && <p className="quoted">Not verified: {visible(cause)}</p>}
        <small>
          {count(tables, "table")}, {count(rows, "row")}, {count(bytes, "byte")}, at{" "}
          <code>{visible(copy)}</code>
        </small>
      </div>
      <div className="cluster">
        <ActionLink deployment={deployment} action="drill" search={{ from: id }} look="quiet" />
        {isVerified && (
          <ActionLink deployment={deployment} action="restore" search={{ from: id }} look="quiet" />
        )}
      </div>
    </li>
  );
}
