import { type ReactNode, useId } from "react";
import type { Reading } from "./reading.ts";

export function Card({ title, children }: { title: string; children: ReactNode }) {
  const heading = useId();
  return (
    <section className="card" aria-labelledby={heading}>
      <h2 id={heading}>{title}</h2>
      {children}
    </section>
  );
}

export function Problem({ children }: { children: ReactNode }) {
  return (
    <p className="problem" role="alert">
      {children}
    </p>
  );
}

interface FactsProps<Value> {
  reading: Reading<Value>;
  facts: { label: string; show: (value: Value) => ReactNode }[];
}

/** The labels show while loading, so the page does not jump when the values arrive. */
export function Facts<Value>({ reading, facts }: FactsProps<Value>) {
  if (reading.state === "failed") return <Problem>{reading.reason}</Problem>;
  return (
    <dl aria-busy={reading.state === "loading"}>
      {facts.map(({ label, show }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{reading.state === "read" ? show(reading.value) : <span className="aside">Loading…</span>}</dd>
        </div>
      ))}
    </dl>
  );
}
