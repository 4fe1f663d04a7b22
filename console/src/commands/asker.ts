import type { CommandDetailFragment } from "../api/generated.ts";
import { visible } from "../ui/words.ts";

type Request = Pick<CommandDetailFragment, "requestedBy" | "source">;

/** Who or what asked. Where a rule gathered the evidence and a model chose the remedy, it is the model. */
export function askerOf({ requestedBy, source }: Request): string {
  const member = `${requestedBy.name} (${requestedBy.role.toLowerCase()})`;
  if (!source) return visible(member);
  const answerer = source.model
    ? `The model ${source.model}`
    : source.rule
      ? `The rule ${source.rule}`
      : member;
  return visible(
    {
      MCP: `${member}, through MCP`,
      SCHEDULE: `The schedule ${source.schedule}`,
      EVIDENCE: `${answerer}, as evidence`,
      REMEDY: `${answerer}, as a remedy`,
    }[source.kind],
  );
}
