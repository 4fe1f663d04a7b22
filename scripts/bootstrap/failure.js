/** A problem that the user can act on. Any other error is a bug, and keeps its stack trace. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {{ help?: string, output?: string }} [details] The remedy, and what the failing program printed.
   */
  constructor(message, { help, output } = {}) {
    super(message);
    this.help = help;
    this.output = output;
  }
}

/** @param {unknown} error */
export function reportFailure(error) {
  process.exitCode = 1;
  if (error instanceof Failure) {
    if (error.output) console.error(`\n${error.output.trimEnd()}\n`);
    console.error(`error: ${error.message}`);
    if (error.help) console.error(`  help: ${error.help}`);
  } else if (error instanceof Error && "syscall" in error) {
    // The system's own words name the file and the cause: a full disk, a missing permission.
    console.error(`error: ${error.message}`);
  } else {
    console.error(error);
  }
}
