import { getRouteApi, Link } from "@tanstack/react-router";
import { DeploymentDocument } from "../api/generated.ts";
import { useReading } from "../api/reading.ts";
import { useCatalog } from "../catalog/catalog.ts";
import { RunForm } from "../catalog/RunForm.tsx";
import { RiskBadge } from "../commands/states.tsx";
import { MissingPage } from "../shell/fallbacks.tsx";
import { isMissing, NoSuch } from "../shell/NoSuch.tsx";
import { useMay } from "../shell/viewer.ts";
import { Notice } from "../ui/Notice.tsx";
import { Page } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { ACTIONS, type Action, actionOf, operationOf } from "./actions.ts";
import { refine } from "./fields.ts";
import { HostingOff } from "./HostingOff.tsx";

const route = getRouteApi("/signed-in/deployments/$name/$action");

export function ActionPage() {
  const { name, action: step } = route.useParams();
  const action = actionOf(`deployment.${step}`);
  return action ? <ActionOn name={name} action={action} /> : <MissingPage />;
}

function ActionOn({ name, action }: { name: string; action: Action }) {
  const chosen = route.useSearch();
  const mayRequest = useMay("REQUEST_COMMANDS");
  const catalog = useCatalog();
  const reading = useReading(DeploymentDocument, { name });
  const operation = catalog.data?.operations.find(
    (each) => each.actsOnDeployment && each.name === operationOf(action),
  );
  const board = <Link to="/deployments">Deployments</Link>;

  if (isMissing(reading.error)) return <NoSuch thing="deployment" above={board} />;

  const crumb = (
    <>
      {board} /{" "}
      <Link to="/deployments/$name" params={{ name }}>
        {reading.data?.deployment.name ?? "Deployment"}
      </Link>
    </>
  );
  return (
    <Page
      title={ACTIONS[action]}
      above={crumb}
      beside={operation && <RiskBadge risk={operation.risk} />}
      lead={operation?.description}
    >
      <div className="narrow stack">
        <Loaded from={catalog}>
          {(declared) => (
            <Loaded from={reading}>
              {({ deployment }) => {
                if (!declared.hosting?.enabled) return <HostingOff catalog={declared} />;
                if (!operation) {
                  return (
                    <Notice tone="warn">
                      No operation is bound to this. Name one under <code>steps.{action}</code> in the
                      Hosting.
                    </Notice>
                  );
                }
                if (!deployment.possibleActions.includes(operation.name)) {
                  return (
                    <Notice tone="warn">
                      {name} is {deployment.stage.toLowerCase()}, which does not allow this.
                    </Notice>
                  );
                }
                if (!mayRequest) return <Notice>Your role cannot request this.</Notice>;
                return (
                  <RunForm
                    catalog={declared}
                    operation={operation}
                    on={name}
                    refine={(field) => refine(field, { deployment, action, chosen })}
                  />
                );
              }}
            </Loaded>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
