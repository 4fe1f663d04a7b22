import { useNavigate } from "@tanstack/react-router";
import { Keyboard } from "lucide-react";
import { useEffect, useState } from "react";
import { Dialog } from "../ui/Dialog.tsx";
import { Facts } from "../ui/Page.tsx";
import { PLACES } from "./places.ts";

const CHORD_MS = 1_500;

/** Keys only move about. None of them decides anything. */
export function Shortcuts() {
  const navigate = useNavigate();
  const [isOpen, setOpen] = useState(false);

  useEffect(() => {
    let chordEndsAt = 0;
    function onKey(event: KeyboardEvent) {
      const isBusy =
        event.target instanceof Element && event.target.closest("input, select, textarea, dialog");
      if (isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
      const place = event.timeStamp < chordEndsAt && PLACES.find(({ key }) => key === event.key);
      chordEndsAt = event.key === "g" ? event.timeStamp + CHORD_MS : 0;
      const search = event.key === "/" && document.querySelector<HTMLElement>("input[type=search]");
      if (place) navigate({ to: place.to });
      else if (search) search.focus();
      else if (event.key === "?") setOpen(true);
      else return;
      event.preventDefault();
    }
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, [navigate]);

  const chords = PLACES.map(({ label, key }) => [
    label,
    <span key={key}>
      <kbd>g</kbd> then <kbd>{key}</kbd>
    </span>,
  ]);
  return (
    <>
      <button type="button" className="quiet shortcuts" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <Keyboard /> Shortcuts
      </button>
      {isOpen && (
        <Dialog title="Shortcuts" onClose={() => setOpen(false)}>
          <Facts of={{ ...Object.fromEntries(chords), Search: <kbd>/</kbd>, "This list": <kbd>?</kbd> }} />
        </Dialog>
      )}
    </>
  );
}
