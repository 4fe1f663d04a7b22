import type { ServerResponse } from "node:http";

/** A refusal in S3's terms. Its message never quotes the request, so it needs no escaping. */
export class S3Error extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  send(response: ServerResponse): void {
    const error = `<Error><Code>${this.code}</Code><Message>${this.message}</Message></Error>`;
    response.writeHead(this.status, { "Content-Type": "application/xml" });
    response.end(`<?xml version="1.0" encoding="UTF-8"?>${error}`);
  }
}

export function refuse(status: number, code: string, message: string): never {
  throw new S3Error(status, code, message);
}
