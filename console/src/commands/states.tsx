import type { CommandState, Risk } from "../api/generated.ts";
import { Badge, type Tone } from "../ui/Badge.tsx";
import { labelOf } from "../ui/words.ts";

export const TONES: Record<CommandState, Tone> = {
  REQUESTED: "busy",
  AWAITING_APPROVAL: "warn",
  APPROVED: "busy",
  RUNNING: "busy",
  VERIFYING: "busy",
  VERIFIED: "good",
  FAILED: "bad",
  ROLLED_BACK: "bad",
  INTERRUPTED: "bad",
  REJECTED: "plain",
  EXPIRED: "plain",
  CANCELLED: "plain",
  REFUSED: "plain",
  PREVIEWED: "plain",
};

/** What is awaited in each state that is not final. */
export const AWAITED: Partial<Record<CommandState, string>> = {
  REQUESTED: "Checking preconditions and taking the preview",
  AWAITING_APPROVAL: "Waiting for approval",
  APPROVED: "Waiting to run",
  RUNNING: "Running",
  VERIFYING: "Checking the result",
};

export const isFinal = (state: CommandState) => !(state in AWAITED);

export const StateBadge = ({ state }: { state: CommandState }) => (
  <Badge tone={TONES[state]}>{labelOf(state)}</Badge>
);

export function RiskBadge({ risk }: { risk: Risk }) {
  return (
    <span className="tag" data-tone={risk === "DESTRUCTIVE" ? "bad" : "plain"}>
      {labelOf(risk)}
    </span>
  );
}
