import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";

/** The second tap of a double one must not land on the button that confirms. */
const SETTLING_MS = 500;

interface Props {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

/** Open while it is mounted. The browser's own dialog traps the focus and closes on Escape. */
export function Dialog({ title, onClose, children }: Props) {
  const id = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("form :is(input, select, textarea)")?.focus();
    // Closing it before it leaves the page gives the focus back to what opened it.
    return () => dialog?.close();
  }, []);

  const [isSettled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLING_MS, true);
    return () => clearTimeout(timer);
  }, []);

  return createPortal(
    <dialog
      ref={ref}
      data-settled={isSettled}
      aria-labelledby={id}
      // After Escape, `close` waits for the next frame, and would shut a dialog that was opened again meanwhile.
      onCancel={onClose}
      onClose={(event) => event.currentTarget.open || onClose()}
    >
      <div className="dialog-head">
        <h2 id={id}>{title}</h2>
        <button type="button" className="quiet" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </div>
      {children}
    </dialog>,
    document.body,
  );
}
