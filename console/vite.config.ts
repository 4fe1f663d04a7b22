import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // The Content-Security-Policy allows no data: URL, so nothing is inlined.
  build: {
    outDir: "build",
    assetsInlineLimit: 0,
    // GraphiQL is large, and only its own page loads it.
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.txt" },
    rolldownOptions: { input: ["index.html", "graphiql.html"] },
  },
});
