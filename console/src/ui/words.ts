const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1_000],
] as const;

/** A length of time in its largest whole unit. */
export function span(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => milliseconds >= size) ?? ["ms", 1];
  return `${Math.floor(Math.max(0, milliseconds) / size)} ${unit}`;
}

export const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** `AWAITING_APPROVAL` as "Awaiting approval". */
export const labelOf = (constant: string) => capitalised(constant.toLowerCase().replaceAll("_", " "));

/** The API words its messages as clauses. One that starts with any of `names` keeps its case. */
export function sentence(clause: string, names: string[] = []): string {
  const ended = /[.!?]$/.test(clause) ? clause : `${clause}.`;
  return names.some((name) => clause.startsWith(`${name} `)) ? ended : capitalised(ended);
}

// Controls, and marks that take no room or turn text around. Joiners stay: emoji and scripts need them.
const UNSEEN = /(?![\n\t\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}]/gu;

const spellOut = (mark: string) => `\\u{${mark.codePointAt(0)?.toString(16)}}`;

/** Spells out the characters by which a text could look like another. */
export const visible = (text: string) => text.replace(UNSEEN, spellOut);

/** For a value that a machine will act on, where even a joiner makes it another value. */
export const exact = (text: string) => visible(text).replace(/\p{Default_Ignorable_Code_Point}/gu, spellOut);
