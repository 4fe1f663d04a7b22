import { useNavigate } from "@tanstack/react-router";
import { useRef } from "react";
import { ask } from "../api/gateway.ts";
import { RequestCommandDocument, type RequestCommandInput } from "../api/generated.ts";

/** Requests a command, and goes to its page. */
export function useFiling() {
  const navigate = useNavigate();
  // Sending the same again, after a reply was lost, must give the same command.
  const attempt = useRef({ of: "", key: "" });
  return async (request: RequestCommandInput) => {
    const of = JSON.stringify(request);
    if (attempt.current.of !== of) attempt.current = { of, key: crypto.randomUUID() };
    const input = { ...request, idempotencyKey: attempt.current.key };
    const { requestCommand } = await ask(RequestCommandDocument, { input });
    await navigate({ to: "/commands/$id", params: { id: requestCommand.id } });
  };
}
