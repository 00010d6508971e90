import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwind()],
  build: {
    // The window's content security policy refuses fonts inlined as data: URLs.
    assetsInlineLimit: 0,
  },
});
