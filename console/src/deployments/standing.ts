import type { InstanceFragment } from "../api/generated.ts";
import type { Tone } from "../ui/Badge.tsx";

/** Only a current report, of a record that has reached the servers, can agree with the intent. */
export function verdictOn(
  { standing, differences }: InstanceFragment,
  isProvisioned: boolean,
): [Tone, string] {
  if (standing === "NOT_REPORTED") return ["plain", "Not reported"];
  if (standing === "STALE") return ["warn", "Stale"];
  if (differences.length > 0) return ["bad", "Differs"];
  return isProvisioned ? ["good", "As intended"] : ["warn", "Behind the record"];
}

/** A whole commit id is cut to what people quote. Any other release is named in full. */
export const shortened = (text: string) =>
  text.replace(/\b([0-9a-f]{12})([0-9a-f]{28}|[0-9a-f]{52})\b/g, "$1");
