import { Link } from "@tanstack/react-router";
import type { DeploymentFragment } from "../api/generated.ts";
import { useCatalog } from "../catalog/catalog.ts";
import { useMay } from "../shell/viewer.ts";
import { ACTIONS, type Action, operationOf } from "./actions.ts";

interface Props {
  deployment: DeploymentFragment;
  action: Action;
  search?: { to?: string; from?: string };
  look?: "primary" | "quiet";
}

/** Offered only if the stage, the catalog and the viewer's role all allow the action. */
export function ActionLink({ deployment, action, search, look }: Props) {
  const operation = operationOf(action);
  const mayRequest = useMay("REQUEST_COMMANDS");
  const isDeclared = useCatalog().data?.operations.some(
    ({ name, actsOnDeployment }) => actsOnDeployment && name === operation,
  );
  if (!mayRequest || !isDeclared || !deployment.possibleActions.includes(operation)) return null;
  return (
    <Link
      to="/deployments/$name/$action"
      params={{ name: deployment.name, action }}
      search={search}
      className={look ? `button ${look}` : "button"}
    >
      {ACTIONS[action]}
    </Link>
  );
}
