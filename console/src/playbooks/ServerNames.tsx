import { Fold } from "../ui/Code.tsx";
import { count, visible } from "../ui/words.ts";

const MOST_IN_LINE = 8;

export function ServerNames({ names }: { names: string[] }) {
  const list = visible(names.join(", "));
  return names.length > MOST_IN_LINE ? <Fold title={count(names.length, "server")}>{list}</Fold> : list;
}
