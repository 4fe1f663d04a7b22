import { type ReactNode, useState } from "react";
import { ActionForm, type ActionFormProps } from "./ActionForm.tsx";
import { Dialog } from "./Dialog.tsx";

interface Props extends Omit<ActionFormProps, "confirm" | "onCancel"> {
  label: string;
  title: string;
  confirm?: string;
  look?: "primary" | "quiet";
  /** Takes the form's place once it has been sent, if there is something to show. */
  result?: ReactNode;
  staysOpen?: boolean;
  onClose?: () => void;
}

/** A button that asks, in a dialog, before it changes anything. */
export function Action({
  label,
  title,
  confirm,
  look,
  result,
  staysOpen,
  onClose,
  onSubmit,
  ...form
}: Props) {
  const [isOpen, setOpen] = useState(false);
  function close() {
    setOpen(false);
    onClose?.();
  }

  return (
    <>
      <button type="button" className={look} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          {result || (
            <ActionForm
              {...form}
              confirm={confirm ?? label}
              onCancel={close}
              onSubmit={(entries) => onSubmit(entries).then(() => staysOpen || close())}
            />
          )}
        </Dialog>
      )}
    </>
  );
}
