export default {
  build: { outDir: "../src/bea_web/dist", emptyOutDir: true, modulePreload: false },
};
