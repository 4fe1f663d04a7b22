import type { Health } from "../api/generated.ts";
import { Badge } from "../ui/Badge.tsx";

export function HealthBadge({ health }: { health: Health | undefined }) {
  if (!health) return <Badge tone="warn">Health unknown</Badge>;
  return health === "PASS" ? <Badge tone="good">Healthy</Badge> : <Badge tone="bad">Unhealthy</Badge>;
}
