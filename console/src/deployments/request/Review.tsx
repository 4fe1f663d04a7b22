import { ask } from "../../api/gateway.ts";
import { ComposeDeploymentDocument } from "../../api/generated.ts";
import { useReading } from "../../api/reading.ts";
import { useFiling } from "../../catalog/filing.ts";
import { ActionForm } from "../../ui/ActionForm.tsx";
import { Code } from "../../ui/Code.tsx";
import { type JsonObject, objectOf, textOf } from "../../ui/json.ts";
import { Notice, Problem } from "../../ui/Notice.tsx";
import { Loaded } from "../../ui/states.tsx";
import { operationOf } from "../actions.ts";
import { answerTo, type Draft, formOf } from "./draft.ts";
import { named, type Rights, setSealed, type Typed } from "./secrets.ts";

interface Props {
  template: JsonObject;
  draft: Draft;
  typed: Typed[];
  rights: Rights;
  onBack: () => void;
}

export function Review(props: Props) {
  try {
    return <Composed {...props} form={formOf(props.template, props.draft)} />;
  } catch (error) {
    return (
      <div className="panel-body stack">
        <Problem error={error} />
        <Back onBack={props.onBack} />
      </div>
    );
  }
}

/** For when there is no record to file, and so no form with its own. */
const Back = ({ onBack }: Pick<Props, "onBack">) => (
  <div className="form-buttons">
    <button type="button" onClick={onBack}>
      Back
    </button>
  </div>
);

function Composed({ template, draft, typed, rights, onBack, form }: Props & { form: JsonObject }) {
  const variables = { template: textOf(template.name), form };
  const reading = useReading(ComposeDeploymentDocument, variables);
  const file = useFiling();

  async function submit(record: unknown, text: string) {
    // No secret is set for a record that can no longer be filed as it was shown.
    const { composeDeployment } = await ask(ComposeDeploymentDocument, variables);
    if (composeDeployment.text !== text) {
      throw new Error("nothing was filed: the record has changed since it was shown; review it again");
    }
    await setSealed(named(typed, record), rights);
    await file({
      operation: operationOf("declare"),
      target: textOf(objectOf(record).name),
      input: { record },
      reason: answerTo(draft, "reason") || null,
    });
  }

  return (
    <div className="panel-body stack">
      <Loaded from={reading}>
        {({ composeDeployment: { record, text } }) => (
          <ActionForm confirm="File the request" onSubmit={() => submit(record, text)} onCancel={onBack}>
            <Code text={text} />
            {typed.length > 0 && (
              <p>
                Filing seals the value of {typed.map(({ variable }) => variable).join(", ")} to the executors,
                and stores it at once.
              </p>
            )}
            <Notice>
              Filing provisions nothing. Approval makes this record the intent, and provisioning is a command
              of its own.
            </Notice>
          </ActionForm>
        )}
      </Loaded>
      {!reading.data && reading.error && <Back onBack={onBack} />}
    </div>
  );
}
