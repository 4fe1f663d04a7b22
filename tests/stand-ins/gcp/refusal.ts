const CODES = {
  INVALID_ARGUMENT: 400,
  FAILED_PRECONDITION: 400,
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  NOT_FOUND: 404,
  ALREADY_EXISTS: 409,
  ABORTED: 409,
  CONDITION_NOT_MET: 412,
};

/** An error as Google's APIs give it. */
export class Refusal extends Error {
  readonly status: keyof typeof CODES;
  readonly info?: { reason: string; metadata: Record<string, string> };

  constructor(status: Refusal["status"], message: string, info?: Refusal["info"]) {
    super(message);
    this.status = status;
    this.info = info;
  }

  /** Cloud Storage has an older shape, with a list of errors in place of the status. */
  reply(isStorage: boolean) {
    const { status, message, info } = this;
    const details = info && [
      { "@type": "type.googleapis.com/google.rpc.ErrorInfo", domain: "googleapis.com", ...info },
    ];
    const rest = isStorage ? { errors: [{ domain: "global", message }] } : { status };
    return { status: CODES[status], body: { error: { code: CODES[status], message, details, ...rest } } };
  }
}

export function ensure(
  holds: unknown,
  message: string,
  status: Refusal["status"] = "INVALID_ARGUMENT",
): asserts holds {
  if (!holds) throw new Refusal(status, message);
}
