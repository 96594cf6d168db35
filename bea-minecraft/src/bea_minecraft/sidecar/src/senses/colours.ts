// A flat colour for each block. The game's textures are not ours to ship.

export type Colour = readonly [red: number, green: number, blue: number];

/** The first pattern that fits a block's name gives its colour. */
const BY_NAME: [RegExp, number][] = [
  [/^white_|snow|quartz|calcite|diorite|iron_block/, 0xececec],
  [/^light_gray_|clay/, 0xa2a5ab],
  [/^black_|obsidian|coal|blackstone|bedrock/, 0x24222a],
  [/^gray_|deepslate|basalt/, 0x4b4d52],
  [/^brown_|soul_|mud|podzol/, 0x5f422b],
  [/^red_|redstone|netherrack|crimson|poppy|tnt/, 0xa92b25],
  [/^orange_|lava|fire$|magma|pumpkin|copper/, 0xe8731c],
  [/^yellow_|gold|torch|lantern|glowstone|hay_|dandelion/, 0xf5cf3a],
  [/^light_blue_|^cyan_|diamond|ice$|prismarine|warped|glass/, 0x8fd3e4],
  [/^blue_|water|lapis|kelp|seagrass/, 0x2f5ccc],
  [/^purple_|^magenta_|amethyst|purpur|portal/, 0x8a3fb4],
  [/^pink_|cherry/, 0xeba3bb],
  [/^green_|leaves|cactus|vine/, 0x2f6b24],
  [/^lime_|grass|moss|fern|emerald|wheat/, 0x68ab45],
  [/sand|end_stone|birch/, 0xdbcf9e],
  [/_log|_wood|chest|barrel/, 0x69502f],
  [/dirt|farmland/, 0x86603f],
  [/oak|spruce|jungle|acacia|mangrove|bamboo|crafting|ladder|bookshelf/, 0xb08c56],
  [/^brick|terracotta|granite/, 0x985c48],
];
const STONE = 0x808080;

export const rgb = (hex: number): Colour => [hex >> 16, (hex >> 8) & 255, hex & 255];

export const colourOf = (name: string): Colour => rgb(BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? STONE);

export function mixed(one: Colour, other: Colour, shareOfOther: number): Colour {
  const mix = (channel: 0 | 1 | 2) => one[channel] + (other[channel] - one[channel]) * shareOfOther;
  return [mix(0), mix(1), mix(2)];
}
