import { Input, Select } from "../ui/Field.tsx";
import { Loaded } from "../ui/states.tsx";
import { operationOf } from "./actions.ts";
import { useDeployments } from "./board.ts";

interface Props {
  operation: string;
  target: string;
  onChoose: (target: string) => void;
}

/** The target of an operation that acts on a deployment. */
export function DeploymentField({ operation, target, onChoose }: Props) {
  const deployments = useDeployments();
  const control = {
    label: "Deployment",
    required: true,
    value: target,
    onChange: (event: { target: { value: string } }) => onChoose(event.target.value),
  };
  if (operation === operationOf("declare")) {
    return <Input {...control} hint="The record’s name. It may be a new one." />;
  }
  return (
    <Loaded from={deployments}>
      {(all) => {
        const options = all
          .filter(({ possibleActions }) => possibleActions.includes(operation))
          .map(({ name, stage }) => [name, `${name} (${stage.toLowerCase()})`] as const);
        const hint = options.length === 0 && "No deployment is at a stage that allows this.";
        return <Select {...control} hint={hint} options={[["", "Choose…"], ...options]} />;
      }}
    </Loaded>
  );
}
