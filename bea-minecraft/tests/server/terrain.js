// Flat land: bedrock, stone up to 7, dirt at 8 and grass at 9.
const { Vec3 } = require("vec3");

module.exports = ({ registry }) => {
  const Chunk = require("prismarine-chunk")(registry);
  const model = new Chunk();
  const layers = ["bedrock", ...Array(7).fill("stone"), "dirt", "grass_block"];
  for (let index = 0; index < 256 * layers.length; index++) {
    const position = new Vec3(index & 15, index >> 8, (index >> 4) & 15);
    model.setBlockStateId(position, registry.blocksByName[layers[position.y]].defaultState);
    model.setBiome(position, registry.biomesByName.plains.id);
  }
  const json = model.toJson();
  return () => Chunk.fromJson(json);
};
