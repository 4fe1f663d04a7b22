import { Link } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { type Catalog, useCatalog } from "../../catalog/catalog.ts";
import { useMay } from "../../shell/viewer.ts";
import { type JsonObject, textsOf } from "../../ui/json.ts";
import { Notice } from "../../ui/Notice.tsx";
import { Page, Panel } from "../../ui/Page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { HostingOff } from "../HostingOff.tsx";
import { answerTo, type Draft, secretsOf } from "./draft.ts";
import { type Editing, Questions } from "./Questions.tsx";
import { Review } from "./Review.tsx";
import { SecretFields } from "./SecretFields.tsx";
import { GROUPS, STEPS } from "./steps.ts";

export function RequestPage() {
  const catalog = useCatalog();
  const mayRequest = useMay("REQUEST_COMMANDS");
  return (
    <Page title="Request an instance" above={<Link to="/deployments">Deployments</Link>}>
      <div className="narrow stack">
        <Loaded from={catalog}>
          {(declared) => {
            const [first] = declared.deploymentTemplates;
            if (!declared.hosting?.enabled) return <HostingOff catalog={declared} />;
            if (!mayRequest) return <Notice>Your role cannot request an instance.</Notice>;
            if (first) return <Steps catalog={declared} first={first} />;
            return (
              <Notice tone="warn">
                The catalog has no DeploymentTemplate. Add one under <code>deployment-templates/</code>, and
                run <code>mnemose apply</code>.
              </Notice>
            );
          }}
        </Loaded>
      </div>
    </Page>
  );
}

function Steps({ catalog, first }: { catalog: Catalog; first: JsonObject }) {
  const [index, setIndex] = useState(0);
  const [draft, setDraft] = useState<Draft>({ answers: new Map(), addedComponents: 0, addedSecrets: 0 });
  const [values, setValues] = useState<ReadonlyMap<string, string>>(new Map());
  const [own] = useState(new Set<string>());
  const isAdmin = useMay("ADMINISTER");
  const form = useRef<HTMLFormElement>(null);
  const buttons = useRef<HTMLOListElement>(null);

  const step = STEPS[index] ?? "Review";
  const template =
    catalog.deploymentTemplates.find(({ name }) => name === answerTo(draft, "template")) ?? first;
  const shared = textsOf(catalog.hosting?.sharedSecrets);
  const editing = { draft, onChange: setDraft };
  const typed = secretsOf(template, draft)
    .map(({ key, variable }) => ({ variable, value: values.get(key) ?? "" }))
    .filter(({ value }) => value);

  function go(to: number) {
    if (to > index && form.current?.reportValidity() === false) return;
    setIndex(to);
    // The button that was pressed may leave the page, and the keyboard must not lose its place.
    buttons.current?.querySelectorAll("button")[to]?.focus();
  }

  return (
    <>
      <ol className="steps" aria-label="Steps" ref={buttons}>
        {STEPS.map((title, place) => (
          <li key={title}>
            <button
              type="button"
              className="quiet"
              aria-current={place === index && "step"}
              onClick={() => go(place)}
            >
              {title}
            </button>
          </li>
        ))}
      </ol>
      {step === "Review" ? (
        <Panel title={step} lead="This is the record, byte for byte as approval will write it.">
          <Review
            template={template}
            draft={draft}
            typed={typed}
            rights={{ isAdmin, shared, own }}
            onBack={() => go(index - 1)}
          />
        </Panel>
      ) : (
        <Panel
          key={step}
          title={step}
          lead="A blank field takes the template’s value, which it shows in grey."
        >
          <form
            ref={form}
            className="stack"
            onSubmit={(event) => {
              event.preventDefault();
              go(index + 1);
            }}
          >
            {GROUPS[step]({ catalog, template, draft }).map((group) => (
              <Questions key={group.questions[0]?.key} group={group} {...editing} />
            ))}
            {step === "Components" && <AddedComponents {...editing} />}
            {step === "Packages" && (
              <SecretFields
                template={template}
                values={values}
                shared={shared}
                onValues={setValues}
                {...editing}
              />
            )}
            <div className="form-buttons">
              {index > 0 && (
                <button type="button" onClick={() => go(index - 1)}>
                  Back
                </button>
              )}
              <button type="submit" className="primary">
                Next
              </button>
            </div>
          </form>
        </Panel>
      )}
    </>
  );
}

function AddedComponents({ draft, onChange }: Editing) {
  const add = (more: number) => () => onChange({ ...draft, addedComponents: draft.addedComponents + more });
  return (
    <p className="cluster">
      <button type="button" onClick={add(1)}>
        Add a component
      </button>
      {draft.addedComponents > 0 && (
        <button type="button" className="quiet" onClick={add(-1)}>
          Remove the last one
        </button>
      )}
    </p>
  );
}
