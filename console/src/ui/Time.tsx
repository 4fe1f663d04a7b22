import { useEffect, useState } from "react";
import { span } from "./words.ts";

const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Text that is no time is shown as it is. */
const spell = (at: string) => (Number.isNaN(Date.parse(at)) ? at : moments.format(new Date(at)));

export function useNow() {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 5_000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

export const Moment = ({ at }: { at: string }) => <time dateTime={at}>{spell(at)}</time>;

export function Ago({ at }: { at: string }) {
  const age = useNow() - Date.parse(at);
  return (
    <time dateTime={at} title={spell(at)}>
      {age < 60_000 ? "just now" : `${span(age)} ago`}
    </time>
  );
}

export function TimeLeft({ until }: { until: string }) {
  const left = Date.parse(until) - useNow();
  return (
    <time dateTime={until} title={spell(until)} className={left < 900_000 ? "urgent" : undefined}>
      {left > 0 ? `${span(left)} left` : "time is up"}
    </time>
  );
}
