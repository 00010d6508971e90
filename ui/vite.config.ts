import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwind()],
  build: {
    // The window's content security policy refuses fonts inlined as data: URLs.
    assetsInlineLimit: 0,
    // The files are read from the binary, not over a network.
    chunkSizeWarningLimit: 800,
    // "use no memo" in a library speaks to the React compiler, which is not in use.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
