import { Check, Copy as CopyIcon } from "lucide-react";
import { useState } from "react";

export function Copy({ label, text }: { label: string; text: string }) {
  const [outcome, setOutcome] = useState<"Copied" | "Could not copy">();
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Could not copy");
    }
  }

  return (
    <button type="button" onClick={copy} onBlur={() => setOutcome(undefined)}>
      {outcome === "Copied" ? <Check /> : <CopyIcon />}
      <span aria-live="polite">{outcome ?? label}</span>
    </button>
  );
}
