import { stripVTControlCharacters } from "node:util";

export interface Screen {
  isTTY?: boolean;
  columns?: number;
  write(text: string): unknown;
}

interface Running {
  label: string;
  since: number;
  latest: string;
}

const REDRAW_MS = 250;
const REMINDER_MS = 30_000;

/** Numbered steps. On a terminal the running ones are redrawn in place; elsewhere lines are only added. */
export class Progress {
  readonly #screen: Screen;
  readonly #live: boolean;
  readonly #total: number;
  readonly #running = new Set<Running>();
  readonly #timer: NodeJS.Timeout;
  #started = 0;
  #drawnLines = 0;

  constructor(total: number, screen: Screen) {
    this.#screen = screen;
    this.#total = total;
    this.#live = Boolean(screen.isTTY) && process.env.TERM !== "dumb";
    this.#timer = this.#live
      ? setInterval(() => this.#draw([]), REDRAW_MS)
      : setInterval(() => this.#draw(this.#runningLines()), REMINDER_MS);
  }

  begin(title: string) {
    const number = String(++this.#started).padStart(String(this.#total).length);
    const step = { label: `[${number}/${this.#total}] ${title}`, since: Date.now(), latest: "" };
    this.#running.add(step);
    this.#draw(this.#live ? [] : [`${step.label}...`]);
    return {
      show: (line: string) => {
        step.latest = printable(line) || step.latest;
      },
      end: (outcome: string) => {
        this.#running.delete(step);
        this.#draw([`${step.label}: ${outcome} (${elapsedSince(step.since)})`]);
      },
    };
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #runningLines(): string[] {
    return [...this.#running].map(({ label, since, latest }) =>
      `${label}... ${elapsedSince(since)}  ${latest}`.trimEnd(),
    );
  }

  #draw(lasting: string[]): void {
    // A line that wrapped would throw off the count of lines to erase.
    const width = (this.#screen.columns || 80) - 1;
    const passing = this.#live ? this.#runningLines().map((line) => line.slice(0, width)) : [];
    const erase = this.#drawnLines > 0 ? `\x1b[${this.#drawnLines}F\x1b[J` : "";
    this.#screen.write(erase + [...lasting, ...passing].map((line) => `${line}\n`).join(""));
    this.#drawnLines = passing.length;
  }
}

export function elapsedSince(start: number): string {
  const seconds = (Date.now() - start) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m ${String(whole % 60).padStart(2, "0")}s`;
}

/** Keeps to ASCII, in which a line's length is its width. */
function printable(line: string): string {
  return stripVTControlCharacters(line)
    .replace(/[^ -~]/g, "")
    .trim();
}
