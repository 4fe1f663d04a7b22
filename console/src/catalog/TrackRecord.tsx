import { TrackRecordDocument } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Notice } from "../ui/Notice.tsx";
import { sentence, visible } from "../ui/words.ts";

interface Props {
  operation: string;
  environment: string;
  /** Names the environment, and leaves the counts out. */
  isBrief?: boolean;
}

export function TrackRecord({ operation, environment, isBrief }: Props) {
  const { data, error } = useReading(TrackRecordDocument, { operation, environment }, { pace: SLOW });
  if (error || !data)
    return <span className="muted">{error ? `Unknown. ${error.message}` : "Loading…"}</span>;

  const { approvedAndVerified, unattendedAndVerified, notVerified, runsNeeded, suspendedBecause } =
    data.catalog.trackRecord;
  const verified = approvedAndVerified + unattendedAndVerified;
  const where = isBrief ? ` in ${environment}` : "";
  const counts =
    verified + notVerified === 0
      ? "No runs yet"
      : `${verified} verified${unattendedAndVerified ? ` (${unattendedAndVerified} unattended)` : ""}, ${notVerified} not verified`;

  return (
    <span className="track">
      {!isBrief && <span>{counts}</span>}
      {runsNeeded !== null && suspendedBecause && (
        <span className="urgent">
          Autonomy{where} is suspended until an approved run verifies. {sentence(visible(suspendedBecause))}
        </span>
      )}
      {runsNeeded !== null && !suspendedBecause && (
        <span className="muted">
          <progress aria-hidden max={runsNeeded} value={approvedAndVerified} />{" "}
          {approvedAndVerified >= runsNeeded
            ? `Has earned autonomy${where}`
            : `${approvedAndVerified} of ${runsNeeded} verified runs to autonomy${where}`}
        </span>
      )}
    </span>
  );
}

/** An approval can be the one that lets later runs go ahead without any. */
export function AutonomyAtStake({ operation, environment }: Props) {
  const record = useReading(TrackRecordDocument, { operation, environment }).data?.catalog.trackRecord;
  if (!record?.runsNeeded || record.approvedAndVerified + 1 < record.runsNeeded) return null;
  return <Notice tone="warn">If this run verifies, later ones like it may run unattended.</Notice>;
}
