import type { ReactNode } from "react";
import { useAction } from "../api/action.ts";
import { type Entries, entriesOf } from "./Field.tsx";
import { Problem } from "./Notice.tsx";

export interface ActionFormProps {
  /** The words on the button that sends it. */
  confirm: string;
  isDangerous?: boolean;
  isReady?: boolean;
  onSubmit: (entries: Entries) => Promise<unknown>;
  onCancel?: () => void;
  children?: ReactNode;
}

export function ActionForm({
  confirm,
  isDangerous,
  isReady = true,
  onSubmit,
  onCancel,
  children,
}: ActionFormProps) {
  const { run, isPending, error } = useAction();
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const entries = entriesOf(event.currentTarget);
        run(() => onSubmit(entries));
      }}
    >
      {children}
      <Problem error={error} />
      <div className="form-buttons">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Back
          </button>
        )}
        <button
          type="submit"
          className={isDangerous ? "danger" : "primary"}
          disabled={!isReady}
          aria-busy={isPending}
        >
          {confirm}
        </button>
      </div>
    </form>
  );
}
