export default {
  base: "./", // so that every address carries the link's key
  build: {
    outDir: "../src/bea_obs/dist",
    emptyOutDir: true,
    target: "chrome103", // the browser in OBS 28 to 30
    modulePreload: false,
    chunkSizeWarningLimit: 1000, // three.js, which loads only for a model
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      input: { stage: "index.html", panel: "src/panel/panel.ts" },
      preserveEntrySignatures: "exports-only",
      output: { entryFileNames: "[name].js" },
    },
  },
};
