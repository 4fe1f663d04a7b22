import type { DeploymentDetailFragment } from "../api/generated.ts";
import type { FormField } from "../catalog/form.ts";
import { exact } from "../ui/words.ts";
import type { Action } from "./actions.ts";
import { shortened } from "./standing.ts";

interface Context {
  deployment: DeploymentDetailFragment;
  action: Action;
  /** What the address names. It never answers whether to back up, or confirms. */
  chosen: { to?: string; from?: string };
}

/** Words an action's field for one deployment, and offers what that has. */
export function refine(field: FormField, { deployment, action, chosen }: Context): FormField {
  switch (field.property) {
    case "backup":
      return action === "teardown"
        ? {
            ...field,
            label: "Rest on a backup?",
            hint: "Yes needs a verified one from after it was suspended.",
            choiceLabels: ["Yes, require a verified backup", "No, delete it without one"],
          }
        : {
            ...field,
            label: "Back up first?",
            hint: "",
            choiceLabels: ["Yes, back up first", "No, do not back up"],
          };
    case "confirm":
      return { ...field, label: `Type ${deployment.name} to confirm`, hint: "" };
    case "to": {
      const kept = deployment.releases.slice(1);
      return {
        ...field,
        label: "Release",
        hint: "",
        control: "choice",
        choices: kept.map((id) => JSON.stringify(id)),
        choiceLabels: kept.map((id) => exact(shortened(id))),
        initial: chosen.to && kept.includes(chosen.to) ? JSON.stringify(chosen.to) : "",
      };
    }
    case "from":
      return { ...field, label: "Backup", initial: chosen.from ?? "" };
    case "ref":
      return {
        ...field,
        label: "Ref",
        hint: "A branch, a tag or a whole commit id. The record’s, if left blank.",
      };
    case "record":
      return {
        ...field,
        label: "Record",
        hint: "As JSON.",
        initial: JSON.stringify(deployment.record, null, 2),
      };
    case "publish":
      return {
        ...field,
        label: "Commit it to the repository?",
        hint: "",
        isRequired: true,
        choiceLabels: ["Yes", "No"],
      };
    default:
      return field;
  }
}
