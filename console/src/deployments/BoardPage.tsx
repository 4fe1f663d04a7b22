import { Link } from "@tanstack/react-router";
import type { DeploymentFragment } from "../api/generated.ts";
import { useCatalog } from "../catalog/catalog.ts";
import { useMay } from "../shell/viewer.ts";
import { Page, Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { count, visible } from "../ui/words.ts";
import { useDeployments } from "./board.ts";
import { Comparison } from "./Comparison.tsx";
import { Disagreements } from "./Disagreements.tsx";
import { HostingOff } from "./HostingOff.tsx";

export function BoardPage() {
  const catalog = useCatalog();
  const deployments = useDeployments();
  const mayRequest = useMay("REQUEST_COMMANDS");
  const request = (
    <Link to="/deployments/new/instance" className="button primary">
      Request an instance
    </Link>
  );
  return (
    <Page
      title="Deployments"
      lead="What each is meant to be, beside what its servers report."
      actions={mayRequest && catalog.data?.hosting?.enabled === true && request}
    >
      <Loaded from={catalog}>{(declared) => <HostingOff catalog={declared} />}</Loaded>
      <Loaded from={deployments}>
        {(all) =>
          all.length === 0 ? (
            <div className="panel">
              <Empty title="No deployments yet" type="mnemose deployment new ID --template TEMPLATE">
                A deployment is one instance of an application, made from a template.
              </Empty>
            </div>
          ) : (
            <>
              <Panel title={count(all.length, "deployment")}>
                <ul className="rows padded">
                  {all.map((deployment) => (
                    <Row key={deployment.name} deployment={deployment} />
                  ))}
                </ul>
              </Panel>
              <Disagreements instances={all.flatMap(({ instances }) => instances)} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Row({ deployment }: { deployment: DeploymentFragment }) {
  const { name, domain, description } = deployment;
  return (
    <li className="deployment">
      <div>
        <h3>
          <Link to="/deployments/$name" params={{ name }}>
            {name}
          </Link>
        </h3>
        {domain && <p className="muted">{domain}</p>}
        <small className="quoted">{visible(description)}</small>
      </div>
      <Comparison deployment={deployment} />
    </li>
  );
}
