import { getRouteApi, useNavigate } from "@tanstack/react-router";
import { type DeploymentDetailFragment, DeploymentLogsDocument } from "../api/generated.ts";
import { SLOW } from "../api/pace.ts";
import { useReading } from "../api/reading.ts";
import { Input } from "../ui/Field.tsx";
import { Filters } from "../ui/Filters.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Moment } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { ExternalLink } from "./ExternalLink.tsx";

const route = getRouteApi("/signed-in/deployments/$name");

export function Logs({ deployment }: { deployment: DeploymentDetailFragment }) {
  const { name, instances, logLinks, logLinksHint } = deployment;
  const { text } = route.useSearch();
  const navigate = useNavigate();
  const logs = useReading(DeploymentLogsDocument, { deployment: name, search: text ?? "" }, { pace: SLOW });
  const unheard = instances.filter(({ standing }) => standing !== "CURRENT").map(({ server }) => server);
  const hasReport = instances.some(({ reportedAt }) => reportedAt);
  const nothing = !hasReport ? "Not reported" : text ? "No line matches" : "The last reports hold no lines";
  return (
    <Panel title="Recent log lines" lead="The newest 200 in its servers’ last reports, newest first.">
      <div className="panel-body stack">
        <Filters
          values={{ text }}
          onChange={(search) =>
            navigate({ to: "/deployments/$name", params: { name }, search, resetScroll: false })
          }
        >
          <Input name="text" label="Find a line" type="search" maxLength={200} />
        </Filters>
        {hasReport && unheard.length > 0 && (
          <Notice tone="warn">There are no recent lines from {visible(unheard.join(", "))}.</Notice>
        )}
        <Loaded from={logs}>
          {({ deploymentLogs: lines }) =>
            lines.length === 0 ? (
              <Empty title={nothing} />
            ) : (
              // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
              <ol className="code lines" aria-label="Log lines" tabIndex={0}>
                {lines.map(({ at, server, component, text }, index) => (
                  <li key={index}>
                    <small>
                      <Moment at={at} /> · {visible(server)} · <bdi>{visible(component)}</bdi>
                    </small>
                    <code className="quoted">{visible(text)}</code>
                  </li>
                ))}
              </ol>
            )
          }
        </Loaded>
        {logLinksHint ? (
          <Hint text={logLinksHint} />
        ) : (
          <p className="cluster">
            In Grafana:
            {logLinks.map(({ title, url }) => (
              <ExternalLink key={title} url={url}>
                {title}
              </ExternalLink>
            ))}
          </p>
        )}
      </div>
    </Panel>
  );
}

/** The gateway puts a field's name between backticks. */
function Hint({ text }: { text: string }) {
  const parts = visible(text).split("`");
  return <small>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</small>;
}
