import type { Option } from "../ui/Field.tsx";

// The least powerful comes first, since a form starts on it.
export const PEOPLE: Option[] = [
  ["VIEWER", "Viewer: only reads"],
  ["OPERATOR", "Operator: requests and approves"],
  ["ADMIN", "Admin: everything in the tenant"],
];

export const MACHINES: Option[] = [
  ["AGENT", "Agent: reads and requests"],
  ["EXECUTOR", "Executor: runs what has passed the gate"],
];
