import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { hasCode } from "../api/gateway.ts";
import type { Tone } from "./Badge.tsx";
import { sentence, visible } from "./words.ts";

const ICONS = { good: CircleCheck, bad: CircleAlert, warn: TriangleAlert, busy: Info, plain: Info };

interface Props {
  tone?: Tone;
  role?: "alert" | "status";
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "plain", role, action, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={role}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Problem({ error, action }: { error: unknown; action?: ReactNode }) {
  if (!error) return null;
  return (
    <Notice tone={hasCode(error, "SECOND_PERSON_NEEDED") ? "warn" : "bad"} role="alert" action={action}>
      {sentence(visible(error instanceof Error ? error.message : String(error)))}
    </Notice>
  );
}
