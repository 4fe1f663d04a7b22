import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { RiskBadge } from "../commands/states.tsx";
import { Input } from "../ui/Field.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/Time.tsx";
import { visible } from "../ui/words.ts";
import { type Operation, useCatalog } from "./catalog.ts";
import { OperatorResources } from "./Operator.tsx";
import { Fleets } from "./Playbooks.tsx";
import { TrackRecord } from "./TrackRecord.tsx";

export function CatalogPage() {
  const catalog = useCatalog();
  const [text, setText] = useState("");
  const matches = ({ name, description, targets }: Operation) =>
    [name, description, ...targets].join(" ").toLowerCase().includes(text.trim().toLowerCase());
  const appliedAt = catalog.data?.appliedAt;

  return (
    <Page
      title="Catalog"
      lead={
        <>
          Only what is declared here can run.{" "}
          {appliedAt && (
            <>
              Version {catalog.data?.version}, applied <Ago at={appliedAt} />.
            </>
          )}
        </>
      }
    >
      <search className="filters">
        <Input
          label="Find an operation"
          type="search"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </search>
      <div className="panel">
        <Loaded from={catalog}>
          {({ version, operations }) => (
            <>
              <ul className="rows">
                {operations.filter(matches).map((operation) => (
                  <OperationRow key={operation.name} operation={operation} />
                ))}
              </ul>
              {!operations.some(matches) && (
                <Empty title="No operation matches">Try a part of its name, or a target.</Empty>
              )}
              {version === 0 && (
                <Empty title="Only the built-in operations so far" type="mnemose init && mnemose apply">
                  Declare your own in a project’s files, then apply them.
                </Empty>
              )}
            </>
          )}
        </Loaded>
      </div>
      {catalog.data && <Fleets catalog={catalog.data} />}
      {catalog.data && <OperatorResources catalog={catalog.data} />}
    </Page>
  );
}

function OperationRow({ operation }: { operation: Operation }) {
  const { name, description, risk, runsOn, earnsIn } = operation;
  return (
    <li>
      <Link to="/catalog/$name" params={{ name }} className="operation">
        <span>
          <span className="cluster">
            <strong>{name}</strong> <RiskBadge risk={risk} />
            {runsOn === "EXECUTOR" && <span className="tag">Playbook</span>}
          </span>
          <small>{visible(description)}</small>
        </span>
        <small>
          {earnsIn.length === 0 && (risk === "READ" ? "Runs at once" : "Always needs a person")}
          {earnsIn.map((environment) => (
            <TrackRecord key={environment} operation={name} environment={environment} isBrief />
          ))}
        </small>
      </Link>
    </li>
  );
}
