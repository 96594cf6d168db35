export default {
  build: {
    outDir: "../src/bea_web/dist",
    emptyOutDir: true,
    modulePreload: false,
    license: { fileName: "licenses.md" },
    // Libraries say "use client" for servers that render React. There is none here.
    rolldownOptions: { onLog: (level, log, show) => log.code === "MODULE_LEVEL_DIRECTIVE" || show(level, log) },
  },
};
