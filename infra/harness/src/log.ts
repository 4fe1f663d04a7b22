/** Standard output carries only the ready line, so everything else goes to standard error. */
export function log(message: string): void {
  process.stderr.write(`harness: ${message}\n`);
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
