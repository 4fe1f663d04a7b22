import { type ReactNode, useEffect, useId } from "react";

interface Props {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, above, beside, lead, actions, children }: Props & PageParts) {
  useEffect(() => {
    document.title = `${title} · Mnemose`;
  }, [title]);
  return (
    <div className="page">
      <header className="page-head">
        <div>
          {above && <p className="crumb">{above}</p>}
          <div className="cluster">
            <h1>{title}</h1>
            {beside}
          </div>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {actions && <div className="cluster">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface PageParts {
  above?: ReactNode;
  beside?: ReactNode;
}

export function Panel({ title, lead, actions, children }: Props) {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <header className="panel-head">
        <div>
          <h2 id={id}>{title}</h2>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {actions && <div className="cluster">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

/** Labelled values. One that is absent is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
