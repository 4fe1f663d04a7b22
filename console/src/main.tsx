import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Overview } from "./Overview.tsx";
import "./style.css";

const container = document.getElementById("console");
if (!container) throw new Error("index.html has no #console element");

createRoot(container).render(
  <StrictMode>
    <Overview />
  </StrictMode>,
);
