import type { ReactNode } from "react";

interface Props {
  /** The filters that hold now, by the names of their controls. */
  values: Record<string, string | undefined>;
  onChange: (values: Record<string, string>) => void;
  children: ReactNode;
}

/** Searches on Enter and on a choice, and not at each key, since every search is a request. */
export function Filters({ values, onChange, children }: Props) {
  function apply(form: HTMLFormElement) {
    onChange(
      Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()])),
    );
  }

  // The address is the truth, so Back and a link fill the controls in.
  function fill(form: HTMLFormElement | null) {
    const held = JSON.stringify(values);
    if (!form || form.dataset.held === held) return;
    form.dataset.held = held;
    for (const control of form.querySelectorAll<HTMLInputElement>("[name]")) {
      control.value = values[control.name] ?? "";
    }
  }

  return (
    <search>
      <form
        ref={fill}
        className="filters"
        onChange={({ target, currentTarget }) => target instanceof HTMLSelectElement && apply(currentTarget)}
        onSubmit={(event) => {
          event.preventDefault();
          apply(event.currentTarget);
        }}
      >
        {children}
        <button type="submit">Search</button>
      </form>
    </search>
  );
}
