import { visible } from "../ui/words.ts";

/** Someone else chose the address, so its host is shown, and only the web's schemes are followed. */
export function ExternalLink({ url, children }: { url: string; children: string }) {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !["https:", "http:"].includes(parsed.protocol)) return <code>{visible(url)}</code>;
  return (
    <span>
      <a href={parsed.href} target="_blank" rel="noreferrer">
        {children}
      </a>{" "}
      <small>at {parsed.host}</small>
    </span>
  );
}
