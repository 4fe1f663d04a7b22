import type { ReceiptFragment } from "../api/generated.ts";
import { type JsonObject, objectOf } from "../ui/json.ts";

/** A body that has been damaged is still shown, as the text that it is. */
export function contentOf({ body }: ReceiptFragment): JsonObject {
  try {
    return objectOf(JSON.parse(body));
  } catch {
    return { unreadable: body };
  }
}
