import { Notice } from "../ui/Notice.tsx";
import { visible } from "../ui/words.ts";

export function ModelWarning({ model }: { model: string | null | undefined }) {
  if (!model) return null;
  return (
    <Notice tone="warn">
      This comes from a model, <bdi>{visible(model)}</bdi>. It read the alert’s text and the logs, which
      others can write, and they may have misled it. Check the evidence yourself.
    </Notice>
  );
}
