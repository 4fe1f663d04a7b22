import { useId, useState } from "react";
import { Card } from "./Card.tsx";

export function TokenForm({ onToken }: { onToken: (token: string) => void }) {
  const [typed, setTyped] = useState("");
  const field = useId();
  const hint = useId();

  return (
    <Card title="Platform">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onToken(typed.trim());
        }}
      >
        <label htmlFor={field}>Token</label>
        <input
          id={field}
          type="password"
          placeholder="mnm_…"
          autoComplete="off"
          required
          aria-describedby={hint}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <button type="submit">Show platform</button>
        <p id={hint} className="aside">
          The version and install date need a token. This page keeps it in memory only, so a reload forgets
          it.
        </p>
      </form>
    </Card>
  );
}
