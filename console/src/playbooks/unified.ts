export interface DiffLine {
  /** A `note` names the files or the place, or is not part of the diff. */
  mark: "removed" | "added" | "same" | "note";
  text: string;
}

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const MARKS: Record<string, DiffLine["mark"]> = { "-": "removed", "+": "added", " ": "same" };

/** A hunk's length tells a removed line `-- x` from the heading `--- x`. No line is left out. */
export function linesOf(diff: string): DiffLine[] {
  const lines = diff.replace(/\n+$/, "").split("\n");
  const isHeadingAt = (index: number) =>
    lines[index]?.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ");
  let owed = 0;
  return lines.map((line, index) => {
    const hunk = HUNK.exec(line);
    if (hunk) owed = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
    const mark = MARKS[line.charAt(0)];
    if (!mark || (owed <= 0 && (isHeadingAt(index) || isHeadingAt(index - 1)))) {
      return { mark: "note", text: line };
    }
    owed -= mark === "same" ? 2 : 1;
    return { mark, text: line.slice(1) };
  });
}
